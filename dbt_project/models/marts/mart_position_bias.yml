models:
  - name: mart_position_bias
    description: "One row per task and pairwise judge, over samples usable in both orders."
    data_tests:
      - is_sound:
          name: mart_position_bias_is_sound
          arguments:
            grain: [dataset, task, judge]
            shares: [first_rate, ci_low, ci_high, consistency]
            estimate: first_rate
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
        constraints: [{type: not_null}]
      - name: task
        data_type: varchar
        description: "The task, such as t2i."
        constraints: [{type: not_null}]
      - name: judge
        data_type: varchar
        description: The judge's name.
        constraints: [{type: not_null}]
      - name: pairs
        data_type: bigint
        description: The pairs behind the figure.
      - name: first_rate
        data_type: double
        description: How often the response shown first is picked. 0.5 is unbiased.
      - name: ci_low
        data_type: double
        description: "The low end of the 95% interval, allowing for pairs that share a prompt."
      - name: ci_high
        data_type: double
        description: The high end of the 95% interval.
      - name: consistency
        data_type: double
        description: How often the verdict survives swapping the two responses.
      - name: flipped_pairs
        data_type: bigint
        description: Pairs on which a sample's verdict changed with the order.
      - name: p_adjusted
        data_type: double
        description: "The p-value, with Holm's correction over the judge's tasks."
      - name: is_clear
        data_type: boolean
        description: Whether that is below 0.05.
