models:
  - name: mart_drift
    description: One row per check of a judge against its baseline, and per criterion if it has several.
    data_tests:
      - is_sound:
          name: mart_drift_is_sound
          arguments:
            grain: [dataset, judge, judge_version, baseline, check_number, criterion]
            numbers: [excess_change]
            shares: [p_value, changed_share, usual_share]
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
        constraints: [{type: not_null}]
      - name: judge
        data_type: varchar
        description: The judge's name.
      - name: judge_version
        data_type: varchar
        description: "A hash of all that changes the judge's verdicts, or `imported`."
      - name: baseline
        data_type: integer
        description: The baseline's number.
        constraints: [{type: not_null}]
      - name: check_number
        data_type: integer
        description: "1 for the first check against that baseline."
        constraints: [{type: not_null}]
      - name: checked_at
        data_type: timestamp
        description: "When the items were read, in UTC."
      - name: excess_change
        data_type: double
        description: "The mean distance from the two baseline readings, less the distance between those two."
      - name: p_value
        data_type: double
        description: "One-sided, and multiplied by the number of the check's rows."
      - name: has_drifted
        data_type: boolean
        description: "Whether the p-value is under 0.01. Null if most items had no usable reply, then or now."
      - name: served_model
        data_type: varchar
        description: The model that the provider most often named in this check.
      - name: baseline_model
        data_type: varchar
        description: "The same, in the baseline."
      - name: items
        data_type: bigint
        description: The items read all three times.
      - name: changed_share
        data_type: double
        description: How often this reading differs from a baseline reading.
      - name: usual_share
        data_type: double
        description: How often the two baseline readings differ.
      - name: score_shift
        data_type: double
        description: How much the mean score has risen.
      - name: criterion
        data_type: varchar
        description: "Null for a verdict, or for a response's one score."
