models:
  - name: mart_disputed_gaps
    description: "One row per two judges of a complete draw by disagreement, in the versions that it was made with."
    config: {contract: {enforced: false}}
    data_tests:
      - is_sound:
          name: mart_disputed_gaps_is_sound
          arguments:
            grain: [dataset, draw, judge_a, judge_b]
            shares: [disputed_share, p_value, p_adjusted]
            estimate: difference
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
      - name: draw
        data_type: integer
        description: The draw's number.
      - name: judge_a
        data_type: varchar
        description: "The first judge, by name."
      - name: judge_b
        data_type: varchar
        description: The second.
      - name: items
        data_type: bigint
        description: The pairs or responses that all the draw's judges had judged.
      - name: disputed_share
        data_type: double
        description: The share of those on which any of them differ.
      - name: labels
        data_type: bigint
        description: The disputed items that were drawn and labelled.
      - name: difference
        data_type: double
        description: "The first judge's accuracy over all the items, minus the second's."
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
