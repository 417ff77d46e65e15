models:
  - name: mart_strategies
    description: "One row per way to use the ranked judges, chosen on half the prompts and measured on the other half."
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
      - name: scope
        data_type: varchar
        description: "all, main, shared, common, or task:NAME."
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
