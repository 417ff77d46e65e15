models:
  - name: mart_strategies_by_basis
    description: "One row per scope, basis and way to use the contenders, chosen on half the prompts and measured on the rest."
    config: {contract: {enforced: false}}
    data_tests:
      - is_sound:
          name: mart_strategies_by_basis_is_sound
          arguments:
            grain: [dataset, scope, basis, kind, judges, k]
            numbers: [cost_per_1000_pairs, effective_votes, lead, lead_at_least]
            shares: [accuracy, ci_low, ci_high, accuracy_when_choosing, handover_rate]
            estimate: accuracy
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
      - name: strategy
        data_type: varchar
        description: The strategy in words.
      - name: kind
        data_type: varchar
        description: "one_call, both_orders, majority, jury or cascade."
      - name: judges
        data_type: varchar[]
        description: The judges involved.
      - name: k
        data_type: bigint
        description: The number of samples that vote.
      - name: pairs
        data_type: bigint
        description: The pairs behind the figure.
      - name: accuracy
        data_type: double
        description: Accuracy on the held-out half. An even split earns 0.5.
      - name: ci_low
        data_type: double
        description: "The low end of the 95% interval, allowing for pairs that share a prompt."
      - name: ci_high
        data_type: double
        description: The high end of the 95% interval.
      - name: cost_per_1000_pairs
        data_type: double
        description: What its calls cost.
      - name: accuracy_when_choosing
        data_type: double
        description: Accuracy on the prompts used to choose. It flatters the winner.
      - name: is_chosen
        data_type: boolean
        description: The most accurate strategy on the choosing half.
      - name: on_frontier
        data_type: boolean
        description: "On the choosing half, nothing cheaper was as accurate."
      - name: handover_rate
        data_type: double
        description: The share of pairs that the first judge passes to the second.
      - name: effective_votes
        data_type: double
        description: "What a jury is worth, given how alike its judges' errors are."
      - name: leader
        data_type: varchar
        description: "The best single judge, as in mart_decisions."
      - name: leader_accuracy
        data_type: double
        description: Its accuracy on the held-out half.
      - name: lead
        data_type: double
        description: The strategy's accuracy minus that.
      - name: lead_at_least
        data_type: double
        description: The low end of that lead's 95% interval.
      - name: beats_leader
        data_type: boolean
        description: "Whether it is the chosen strategy, and is shown to beat the leader on the held-out half."
