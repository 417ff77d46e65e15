models:
  - name: mart_slices_by_basis
    description: "One row per basis, slice of a task, and judge."
    config: {contract: {enforced: false}}
    data_tests:
      - is_sound:
          name: mart_slices_by_basis_is_sound
          arguments:
            grain: [dataset, basis, task, judge, dimension, slice]
            shares: [accuracy, ci_low, ci_high]
            estimate: accuracy
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
      - name: basis
        data_type: varchar
        description: decisive or strict.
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
      - name: is_weak
        data_type: boolean
        description: "Whether it has 10 prompts, and its whole interval is below that of its task."
      - name: wrong_pairs
        data_type: bigint
        description: "Pairs on which it lost any credit, in either order or any sample."
