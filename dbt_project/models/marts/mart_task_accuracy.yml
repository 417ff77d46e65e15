models:
  - name: mart_task_accuracy
    description: One row per task and judge, on the strict basis.
    data_tests:
      - is_sound:
          name: mart_task_accuracy_is_sound
          arguments:
            grain: [dataset, task, judge]
            shares: [accuracy, coverage]
            estimate: accuracy
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
      - name: task
        data_type: varchar
        description: "The task, such as t2i."
      - name: judge
        data_type: varchar
        description: The judge's name.
      - name: rank
        data_type: bigint
        description: "Place by accuracy on shared pairs, among judges that cover 95% of each task."
      - name: pairs
        data_type: bigint
        description: Labelled pairs attempted.
      - name: coverage
        data_type: double
        description: The share of the labelled pairs that the judge attempted.
      - name: answer_rate
        data_type: double
        description: The share of attempts that gave a usable verdict.
      - name: accuracy
        data_type: double
        description: How often the judge agrees with the label. An unusable reply counts as wrong.
      - name: ci_low
        data_type: double
        description: "The low end of the 95% interval, allowing for pairs that share a prompt."
      - name: ci_high
        data_type: double
        description: The high end of the 95% interval.
      - name: accuracy_mmrb2
        data_type: double
        description: "Accuracy by MMRB2's own rule, which leaves empty verdicts out."
      - name: tie_rate
        data_type: double
        description: How often the answer is a tie.
      - name: accuracy_half_ties
        data_type: double
        description: Accuracy when a tie earns half.
      - name: unsupported
        data_type: bigint
        description: Calls that the judge cannot take. They are not counted as wrong.
      - name: errors
        data_type: bigint
        description: "Calls that failed, and that the next run retries."
      - name: own_labels
        data_type: bigint
        description: Pairs left out because the judge helped to label them.
      - name: truncated_inputs
        data_type: bigint
        description: "Inputs that were too long, and that the judge saw only in part."
