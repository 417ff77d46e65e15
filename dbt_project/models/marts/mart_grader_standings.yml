models:
  - name: mart_grader_standings
    description: "One row per criterion, scope and version of a pointwise judge, as a grader of pass or fail."
    config: {contract: {enforced: false}}
    data_tests:
      - is_sound:
          name: mart_grader_standings_is_sound
          arguments:
            grain: [dataset, criterion, scope, judge]
            numbers: [kappa, kappa_low, kappa_high, graded_kappa, cut]
            shares: [true_pass_rate, true_fail_rate, judge_pass_rate, human_pass_rate, auc, coverage]
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: scope, data_type: varchar, description: "all, held_out, working, task:NAME or held_out:NAME. Tasks are pooled."}
      - {name: criterion, data_type: varchar, description: "What was rated or scored. Null for the mean over several criteria."}
      - {name: judge, data_type: varchar, description: "The judge's name."}
      - {name: true_pass, data_type: bigint, description: "Both the label and the judge pass it."}
      - {name: false_fail, data_type: bigint, description: "The label passes it, and the judge fails it or is unusable."}
      - {name: false_pass, data_type: bigint, description: "The label fails it, and the judge passes it or is unusable."}
      - {name: true_fail, data_type: bigint, description: "Both fail it."}
      - {name: true_pass_rate, data_type: double, description: "Of the responses labelled pass, the share that the judge passes."}
      - {name: true_pass_rate_low, data_type: double, description: "The low end of its 95% interval."}
      - {name: true_pass_rate_high, data_type: double, description: "The high end."}
      - {name: true_fail_rate, data_type: double, description: "Of those labelled fail, the share that it fails."}
      - {name: true_fail_rate_low, data_type: double, description: "The low end of its 95% interval."}
      - {name: true_fail_rate_high, data_type: double, description: "The high end."}
      - {name: precision, data_type: double, description: "Of those that the judge passes, the share labelled pass."}
      - {name: precision_low, data_type: double, description: "The low end of its 95% interval."}
      - {name: precision_high, data_type: double, description: "The high end."}
      - {name: judge_pass_rate, data_type: double, description: "The share that the judge passes."}
      - {name: judge_pass_rate_low, data_type: double, description: "The low end of its 95% interval."}
      - {name: judge_pass_rate_high, data_type: double, description: "The high end."}
      - {name: human_pass_rate, data_type: double, description: "The share labelled pass."}
      - {name: human_pass_rate_low, data_type: double, description: "The low end of its 95% interval."}
      - {name: human_pass_rate_high, data_type: double, description: "The high end."}
      - {name: kappa, data_type: double, description: "Agreement on pass or fail beyond chance: 0 is none, and 1 is complete."}
      - {name: kappa_low, data_type: double, description: "The low end of its 95% interval."}
      - {name: kappa_high, data_type: double, description: "The high end."}
      - {name: graded_kappa, data_type: double, description: "Kappa on the full scales, with a squared penalty, over all usable replies."}
      - {name: auc, data_type: double, description: "How often a response labelled pass scores above one labelled fail."}
      - {name: cut, data_type: double, description: "The least score that passes. Null for a judge that says pass or fail itself."}
      - {name: cut_origin, data_type: varchar, description: "As in `fct_grades`. With a `chosen` cut, the counts are on the other half of the prompts."}
      - {name: responses, data_type: bigint, description: "The responses behind the four counts."}
      - {name: prompts, data_type: bigint, description: "The prompts of those responses."}
      - {name: unusable, data_type: bigint, description: "Labelled responses without a usable reply."}
      - {name: has_rare_class, data_type: boolean, description: "Whether under ten of the counted responses are labelled pass, or fail."}
      - {name: rank, data_type: bigint, description: "By kappa on shared responses."}
      - {name: is_pick, data_type: boolean, description: "The first in rank, if it is shown to beat chance and its kappa is 0.2 or more."}
      - {name: is_tied, data_type: boolean, description: "Whether it is not shown to be worse than the pick."}
      - {name: set_aside, data_type: varchar, description: "Why it has no rank: `too_few_responses`, `fails_check` or `one_class`."}
      - {name: judge_version, data_type: varchar, description: "A hash of all that changes the judge's verdicts, or `imported`."}
      - {name: cost_per_1000_responses, data_type: double, description: "In US dollars, for one sample of each."}
      - {name: is_leader, data_type: boolean, description: "The best contender. It is the pick unless there is a `no_pick_reason`."}
      - {name: no_pick_reason, data_type: varchar, description: "Why the scope has no pick, on each of its rows."}
      - {name: is_current, data_type: boolean, description: "False for an earlier version, whose `judge` is NAME@VERSION."}
      - {name: is_default, data_type: boolean, description: "The scope that the answer opens on."}
      - {name: is_cheapest, data_type: boolean, description: "Among the pick and those tied with it."}
      - {name: is_above_chance, data_type: boolean, description: "Its interval is above 0."}
      - {name: coverage, data_type: double, description: "Its share of the labelled responses that any grader graded."}
      - {name: behind, data_type: double, description: "The leader's lead in kappa, on the responses that count for both."}
      - {name: behind_at_most, data_type: double, description: "The high end of that lead's 95% interval."}
      - {name: more_needed, data_type: bigint, description: "For a tied grader, more labelled responses that would show a gap of this size."}
      - {name: label_coverage, data_type: double, description: "Its share of all the labelled responses."}
      - {name: is_baseline, data_type: boolean, description: "Whether it is a built-in rule that reads nothing."}
      - {name: is_unbeaten_baseline, data_type: boolean, description: "A baseline that the leader is not shown to beat."}
