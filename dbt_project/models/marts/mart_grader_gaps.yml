models:
  - name: mart_grader_gaps
    description: "One row per criterion, scope and two grader versions, on the responses that count for both."
    config: {contract: {enforced: false}}
    data_tests:
      - is_sound:
          name: mart_grader_gaps_is_sound
          arguments:
            grain: [dataset, criterion, scope, judge_a, judge_b]
            shares: [p_value, p_adjusted]
            estimate: difference
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: scope, data_type: varchar, description: "all, held_out, working, or task:NAME. Tasks are pooled."}
      - {name: criterion, data_type: varchar, description: "What was rated or scored. Null for the mean over several criteria."}
      - {name: judge_a, data_type: varchar, description: "The first judge, by name."}
      - {name: judge_b, data_type: varchar, description: "The second."}
      - {name: responses, data_type: bigint, description: "The responses that count for both."}
      - {name: prompts, data_type: bigint, description: "The prompts that those responses belong to."}
      - {name: kappa_a, data_type: double, description: "The first judge's kappa on them."}
      - {name: kappa_b, data_type: double, description: "The second's."}
      - {name: difference, data_type: double, description: "The first minus the second."}
      - {name: standard_error, data_type: double, description: "Of the difference, clustered by prompt."}
      - {name: ci_low, data_type: double, description: "The low end of the 95% interval."}
      - {name: ci_high, data_type: double, description: "The high end of the 95% interval."}
      - {name: p_value, data_type: double, description: "Two-sided, before any correction."}
      - {name: p_adjusted, data_type: double, description: "After Holm's correction."}
      - {name: is_clear, data_type: boolean, description: "Whether the gap is shown, by the rule that decides who is tied."}
      - {name: is_significant, data_type: boolean, description: "Whether `p_value` is under 0.05, for a comparison that was chosen beforehand."}
      - {name: more_needed, data_type: bigint, description: "More labelled responses that would make a gap of this size clear."}
      - {name: coverage, data_type: double, description: "Their share of the responses that count for the judge with fewer."}
