models:
  - name: mart_leaderboard
    description: One row per judge. Accuracy is the unweighted mean over tasks.
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
      - name: judge
        data_type: varchar
        description: The judge's name.
      - name: rank
        data_type: bigint
        description: "Place by accuracy on shared pairs, among judges that cover 95% of each task."
      - name: accuracy
        data_type: double
        description: How often the judge agrees with the label. An unusable reply counts as wrong.
      - name: ci_low
        data_type: double
        description: "The low end of the 95% interval, allowing for pairs that share a prompt."
      - name: ci_high
        data_type: double
        description: The high end of the 95% interval.
      - name: tasks
        data_type: bigint
        description: The tasks with an accuracy.
      - name: pairs
        data_type: bigint
        description: The pairs behind the figure.
      - name: coverage
        data_type: double
        description: The share of the labelled pairs that the judge attempted.
      - name: answer_rate
        data_type: double
        description: The share of attempts that gave a usable verdict.
      - name: accuracy_mmrb2
        data_type: double
        description: "Accuracy by MMRB2's own rule, which leaves empty verdicts out."
      - name: cost_per_1000_pairs
        data_type: double
        description: "What the calls cost. A judge's figure is for both orders, once."
      - name: latency_s
        data_type: double
        description: Mean seconds per call.
      - name: tied_with_best
        data_type: boolean
        description: The data cannot tell this judge from the best (adjusted p of 0.05 or more).
      - name: p_against_best
        data_type: double
        description: The adjusted p-value against the best judge.
      - name: more_pairs_needed
        data_type: bigint
        description: "More labelled pairs for an 80% chance to show the gap, if it is real."
      - name: behind_best
        data_type: double
        description: "The best judge's lead, on the pairs both attempted."
      - name: behind_best_at_most
        data_type: double
        description: The high end of that lead's 95% interval.
      - name: unsupported
        data_type: bigint
        description: Calls that the judge cannot take. They are not counted as wrong.
      - name: errors
        data_type: bigint
        description: "Calls that failed, and that the next run retries."
      - name: truncated_inputs
        data_type: bigint
        description: "Inputs that were too long, and that the judge saw only in part."
      - name: is_baseline
        data_type: boolean
        description: Whether it is a rule that reads nothing.
      - name: judge_version
        data_type: varchar
        description: "A hash of all that changes the judge's verdicts, or `imported`."
