models:
  - name: mart_slice_accuracy
    description: "One row per slice of a task, and judge."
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
      - name: dimension
        data_type: varchar
        description: "source, category, generators or preference_strength."
      - name: slice
        data_type: varchar
        description: The dimension's value.
      - name: pairs
        data_type: bigint
        description: The pairs behind the figure.
      - name: accuracy
        data_type: double
        description: How often the judge agrees with the label. An unusable reply counts as wrong.
      - name: ci_low
        data_type: double
        description: "The low end of the 95% interval, allowing for pairs that share a prompt."
      - name: ci_high
        data_type: double
        description: The high end of the 95% interval.
