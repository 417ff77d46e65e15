models:
  - name: dim_judges
    description: One row per judge version.
    data_tests:
      - is_sound:
          name: dim_judges_is_sound
          arguments:
            grain: [judge, judge_version]
    columns:
      - name: judge
        data_type: varchar
        description: The judge's name.
        constraints: [{type: not_null}]
      - name: judge_version
        data_type: varchar
        description: "A hash of all that changes the judge's verdicts, or `imported`."
        constraints: [{type: not_null}]
      - name: is_current
        data_type: boolean
        description: Whether it is the version run last on any dataset, among those with a usable reading.
      - name: versions_ago
        data_type: bigint
        description: "0 for the current version, 1 for the one before."
      - name: display_name
        data_type: varchar
        description: "The name, or name@version for an earlier version."
      - name: versioned_name
        data_type: varchar
        description: "name@version, by its `version` setting where that is unique."
      - name: kind
        data_type: varchar
        description: The judge's kind.
      - name: mode
        data_type: varchar
        description: "pairwise, pointwise or listwise."
      - name: model
        data_type: varchar
        description: The model's name.
      - name: is_baseline
        data_type: boolean
        description: Whether it is a rule that reads nothing.
      - name: is_prompted
        data_type: boolean
        description: Whether the judge is sent instructions.
      - name: settings
        data_type: varchar
        description: "The judge's settings as JSON, without its prompts."
      - name: arrival
        data_type: bigint
        description: The judge's place in the order in which judges came to the lake.
