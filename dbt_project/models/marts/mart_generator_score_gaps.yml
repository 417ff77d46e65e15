models:
  - name: mart_generator_score_gaps
    description: "As `mart_generator_gaps`, for mean scores."
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: task, data_type: varchar, description: "The task."}
      - {name: measure, data_type: varchar, description: "Always `score`."}
      - {name: criterion, data_type: varchar, description: "What was rated or scored."}
      - {name: method, data_type: varchar, description: "`labels`, `judge` or `corrected`."}
      - {name: judge, data_type: varchar, description: "Null for the labels alone."}
      - {name: generator_a, data_type: varchar, description: "The first generator, by name."}
      - {name: generator_b, data_type: varchar, description: "The second."}
      - {name: gap, data_type: double, description: "The first one's lead, as a share of the scale."}
      - {name: ci_low, data_type: double, description: "The low end of the 95% interval."}
      - {name: ci_high, data_type: double, description: "The high end."}
      - {name: p_value, data_type: double, description: "Two-sided, before any correction."}
