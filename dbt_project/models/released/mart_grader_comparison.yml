models:
  - name: mart_grader_comparison
    description: "One row per two graders, on the responses that count for both. A null task pools all tasks."
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
      - name: task
        data_type: varchar
        description: The task's name.
      - name: criterion
        data_type: varchar
        description: What was rated or scored.
      - name: judge_a
        data_type: varchar
        description: "The first judge, by name."
      - name: judge_b
        data_type: varchar
        description: The second.
      - name: responses
        data_type: bigint
        description: The responses that count for both.
      - name: kappa_a
        data_type: double
        description: The first judge's kappa on them.
      - name: kappa_b
        data_type: double
        description: The second's.
      - name: difference
        data_type: double
        description: The first minus the second.
      - name: ci_low
        data_type: double
        description: The low end of the 95% interval.
      - name: ci_high
        data_type: double
        description: The high end of the 95% interval.
      - name: p_value
        data_type: double
        description: "Two-sided, before any correction."
      - name: p_adjusted
        data_type: double
        description: After Holm's correction.
      - name: is_clear
        data_type: boolean
        description: Whether the adjusted p-value is under 0.05.
