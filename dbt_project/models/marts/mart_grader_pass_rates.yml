models:
  - name: mart_grader_pass_rates
    description: "One row per criterion and grader, over all the responses that it graded. It needs no labels."
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: criterion, data_type: varchar, description: "What was rated or scored."}
      - {name: judge, data_type: varchar, description: "The judge's name."}
      - {name: responses, data_type: bigint, description: "The responses that it graded."}
      - {name: unlabelled, data_type: bigint, description: "Those of them without a label."}
      - {name: pass_rate, data_type: double, description: "The share of its usable replies that pass."}
      - {name: mean_score, data_type: double, description: "On its own scale."}
      - {name: cut, data_type: double, description: "The least score that passes, for a grader that gives scores."}
      - {name: cost_per_1000_responses, data_type: double, description: "In US dollars, for one sample of all its criteria."}
