models:
  - name: int_generator_estimates
    description: "One row per contest and generator, with a null rival; and one for its lead over each rival that follows it."
    columns:
      - {name: dataset, data_type: varchar}
      - {name: task, data_type: varchar}
      - {name: measure, data_type: varchar}
      - {name: criterion, data_type: varchar}
      - {name: method, data_type: varchar}
      - {name: judge, data_type: varchar}
      - {name: generator, data_type: varchar}
      - {name: rival, data_type: varchar}
      - {name: group_name, data_type: varchar}
      - {name: problem, data_type: varchar}
      - {name: value, data_type: double}
      - {name: ci_low, data_type: double}
      - {name: ci_high, data_type: double}
      - {name: standard_error, data_type: double}
      - {name: p_value, data_type: double}
      - {name: p_adjusted, data_type: double}
      - {name: stretch, data_type: double}
      - {name: judge_weight, data_type: double}
      - {name: rank_best, data_type: bigint}
      - {name: rank_worst, data_type: bigint}
      - {name: items, data_type: bigint}
      - {name: labels, data_type: bigint}
