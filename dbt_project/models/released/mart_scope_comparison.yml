models:
  - name: mart_scope_comparison
    description: "One row per scope and two judges, on the pairs both attempted."
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
      - name: scope
        data_type: varchar
        description: "all, main, shared, common, or task:NAME."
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
        description: "Judge A's accuracy minus judge B's, in points, on the pairs both attempted."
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
