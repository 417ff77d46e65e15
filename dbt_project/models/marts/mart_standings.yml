models:
  - name: mart_standings
    description: "One row per scope, basis and judge. Accuracy is the unweighted mean over the scope's tasks."
    config: {contract: {enforced: false}}
    data_tests:
      - is_sound:
          name: mart_standings_is_sound
          arguments:
            grain: [dataset, scope, basis, judge]
            numbers: [behind, behind_at_most, cost_per_1000_pairs, latency_s]
            shares: [accuracy, ci_low, ci_high, coverage, answer_rate, ties_found]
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
      - name: judge
        data_type: varchar
        description: The judge's name.
      - name: accuracy
        data_type: double
        description: How often the judge agrees with the label. An unusable reply counts as wrong.
      - name: ci_low
        data_type: double
        description: "The low end of the 95% interval, allowing for pairs that share a prompt."
      - name: ci_high
        data_type: double
        description: The high end of the 95% interval.
      - name: rank
        data_type: bigint
        description: "Place by accuracy on shared pairs, among judges that cover 95% of each task."
      - name: is_pick
        data_type: boolean
        description: Whether it is the judge to use.
      - name: is_tied
        data_type: boolean
        description: Whether it is another contender that is not shown to be worse than the pick.
      - name: is_default
        data_type: boolean
        description: Whether the answer opens on this scope and basis.
      - name: is_cheapest
        data_type: boolean
        description: Whether it has the lowest known cost of the pick and those tied. A pick with none tied needs no price.
      - name: is_above_chance
        data_type: boolean
        description: Whether its whole interval is above chance.
      - name: set_aside
        data_type: varchar
        description: "Why it cannot be the pick: too_few_pairs, missing_order, baseline, fails_check or one_order."
      - name: behind
        data_type: double
        description: "The leader's lead over it, on the pairs both attempted."
      - name: behind_at_most
        data_type: double
        description: The high end of that lead's 95% interval.
      - name: more_pairs_needed
        data_type: bigint
        description: "More labelled pairs for an 80% chance to show the gap, if it is real."
      - name: pairs
        data_type: bigint
        description: The pairs behind the figure.
      - name: wrong_pairs
        data_type: bigint
        description: "Pairs on which it lost any credit, in either order or any sample."
      - name: coverage
        data_type: double
        description: The share of the labelled pairs that the judge attempted.
      - name: answer_rate
        data_type: double
        description: The share of attempts that gave a usable verdict.
      - name: ties_found
        data_type: double
        description: How often it says tie on the scope's pairs labelled tie.
      - name: cost_per_1000_pairs
        data_type: double
        description: "What the calls cost. A judge's figure is for both orders, once."
      - name: latency_s
        data_type: double
        description: Mean seconds per call.
      - name: unsupported
        data_type: bigint
        description: Calls that the judge cannot take. They are not counted as wrong.
      - name: errors
        data_type: bigint
        description: "Calls that failed, and that the next run retries."
      - name: is_baseline
        data_type: boolean
        description: Whether it is a rule that reads nothing.
      - name: judge_version
        data_type: varchar
        description: "A hash of all that changes the judge's verdicts, or `imported`."
      - name: is_leader
        data_type: boolean
        description: The best contender. It is the pick unless there is a `no_pick_reason`.
      - name: no_pick_reason
        data_type: varchar
        description: Why the scope has no pick, on each of its rows.
      - name: is_unbeaten_baseline
        data_type: boolean
        description: A baseline above chance that the leader is not shown to beat.
