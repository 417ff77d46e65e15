models:
  - name: mart_draws
    description: "One row per draw that `judgelake sample` recorded."
    data_tests:
      - is_sound:
          name: mart_draws_is_sound
          arguments:
            grain: [dataset, draw]
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
        constraints: [{type: not_null}]
      - name: draw
        data_type: integer
        description: Its number within the dataset.
        constraints: [{type: not_null}]
      - name: method
        data_type: varchar
        description: "`random`, `existing` or `disagreement`."
        constraints: [{type: not_null}]
      - name: subject
        data_type: varchar
        description: "`pairs` or `responses`."
      - name: is_latest
        data_type: boolean
        description: "Whether it is in use: the last random draw of its subject, or the last by disagreement."
      - name: population
        data_type: bigint
        description: What it was drawn from.
      - name: drawn
        data_type: bigint
        description: What people are to label.
      - name: labelled
        data_type: bigint
        description: "How many of those have their label, or all their ratings."
      - name: is_complete
        data_type: boolean
        description: Whether 95% have. Until then it corrects nothing.
      - name: criteria
        data_type: varchar[]
        description: "For a draw of responses, the criteria that the dataset is rated or graded on."
      - name: labelled_on_each
        data_type: bigint[]
        description: "For each of those, the drawn responses that have a label on it. `labelled` is for the one that has most."
