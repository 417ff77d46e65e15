models:
  - name: mart_comparison_by_basis
    description: "One row per scope, basis and two judges, on the pairs both attempted."
    config: {contract: {enforced: false}}
    data_tests:
      - is_sound:
          name: mart_comparison_by_basis_is_sound
          arguments:
            grain: [dataset, scope, basis, judge_a, judge_b]
            numbers: [accuracy_a, accuracy_b, difference, ci_low, ci_high, kappa, error_correlation]
            shares: [p_value, p_adjusted, agreement, coverage]
            estimate: difference
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
      - name: scope
        data_type: varchar
        description: "all, main, shared, common, or task:NAME."
      - name: basis
        data_type: varchar
        description: decisive or strict.
      - name: judge_a
        data_type: varchar
        description: The first judge by name; an earlier version is name@version.
      - name: judge_b
        data_type: varchar
        description: The second judge.
      - name: pairs
        data_type: bigint
        description: The pairs behind the figure.
      - name: prompts
        data_type: bigint
        description: The prompts behind the figure.
      - name: accuracy_a
        data_type: double
        description: Judge A's accuracy on these pairs.
      - name: accuracy_b
        data_type: double
        description: Judge B's accuracy on these pairs.
      - name: difference
        data_type: double
        description: "Judge A's accuracy minus judge B's, on the pairs both attempted, as a share: 0.1 is 10 points."
      - name: ci_low
        data_type: double
        description: "The low end of the 95% interval, allowing for pairs that share a prompt."
      - name: ci_high
        data_type: double
        description: The high end of the 95% interval.
      - name: p_value
        data_type: double
        description: The chance of a difference this large between two equal judges.
      - name: p_adjusted
        data_type: double
        description: "The same, allowing for the number of comparisons (Holm). Below 0.05 is a real gap."
      - name: more_pairs_needed
        data_type: bigint
        description: "More labelled pairs for an 80% chance to show the gap, if it is real."
      - name: agreement
        data_type: double
        description: How often the two sides of the comparison give the same answer.
      - name: kappa
        data_type: double
        description: "Agreement beyond chance: 0 is none, and 1 is complete."
      - name: error_correlation
        data_type: double
        description: "Near 1, two judges fail on the same pairs, and are worth one vote."
      - name: standard_error
        data_type: double
        description: That of the difference.
      - name: coverage
        data_type: double
        description: The share of the scope's pairs that both attempted.
      - name: is_significant
        data_type: boolean
        description: "Whether p_value is below 0.05, which suits a comparison chosen beforehand."
      - name: is_clear
        data_type: boolean
        description: Whether the one behind is shown to be worse, by the rule that decides ties.
