models:
  - name: mart_gaps
    description: "One row per basis, task, judge and feature, over pairs in which just one response has the feature."
    config: {contract: {enforced: false}}
    data_tests:
      - is_sound:
          name: mart_gaps_is_sound
          arguments:
            grain: [dataset, basis, task, judge, feature]
            numbers: [gap, ci_low, ci_high]
            shares: [accuracy_with, accuracy_without, p_adjusted]
            estimate: gap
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
      - name: feature
        data_type: varchar
        description: length (being the longer text) or image (having one).
      - name: pairs_with
        data_type: bigint
        description: Pairs in which the better response has the feature.
      - name: pairs_without
        data_type: bigint
        description: Pairs in which the worse response has it.
      - name: accuracy_with
        data_type: double
        description: Accuracy on pairs_with.
      - name: accuracy_without
        data_type: double
        description: Accuracy on pairs_without.
      - name: gap
        data_type: double
        description: accuracy_with minus accuracy_without.
      - name: ci_low
        data_type: double
        description: "The low end of the 95% interval, allowing for pairs that share a prompt."
      - name: ci_high
        data_type: double
        description: The high end of the 95% interval.
      - name: has_enough
        data_type: boolean
        description: "Whether each group has 10 prompts, without which there is no test."
      - name: p_adjusted
        data_type: double
        description: "The p-value, with Holm's correction over the judge's tasks."
      - name: is_clear
        data_type: boolean
        description: Whether that is below 0.05.
