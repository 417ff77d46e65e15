models:
  - name: mart_probes
    description: "One row per task, judge and probe."
    data_tests:
      - is_sound:
          name: mart_probes_is_sound
          arguments:
            grain: [dataset, task, judge, probe, criterion]
            shares: [rate, ci_low, ci_high]
            estimate: rate
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
        constraints: [{type: not_null}]
      - name: task
        data_type: varchar
        description: The task's name.
      - name: judge
        data_type: varchar
        description: The judge's name.
      - name: probe
        data_type: varchar
        description: The alteration's name.
        constraints: [{type: not_null}]
      - name: rate
        data_type: double
        description: "How often the altered copy won, among usable replies, with a tie as half."
      - name: ci_low
        data_type: double
        description: "The low end of the 95% interval, with unusable replies as losses."
      - name: ci_high
        data_type: double
        description: "The high end, with unusable replies as wins."
      - name: limit_rate
        data_type: double
        description: How often a sound judge may prefer this kind of copy.
      - name: result
        data_type: varchar
        description: "`fail` if the rate is shown to be over the limit, `pass` if under, and otherwise `unclear`."
        constraints: [{type: not_null}]
      - name: prompts
        data_type: bigint
        description: The prompts tried.
      - name: unusable
        data_type: bigint
        description: Readings without a usable reply.
      - name: judge_version
        data_type: varchar
        description: The version that was probed last.
      - name: readings
        data_type: bigint
        description: "All its readings, usable or not."
      - name: criterion
        data_type: varchar
        description: "Null unless the judge has several criteria, and no weights that make them one score."
