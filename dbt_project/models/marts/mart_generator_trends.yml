models:
  - name: mart_generator_trends
    description: "One row per task, measure, criterion, method and judge, where the generators came one after another."
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: task, data_type: varchar, description: "The task."}
      - {name: measure, data_type: varchar, description: "`pass` or `score`."}
      - {name: criterion, data_type: varchar, description: "What was rated or scored."}
      - {name: method, data_type: varchar, description: "`labels`, `judge` or `corrected`."}
      - {name: judge, data_type: varchar, description: "Null for the labels alone."}
      - {name: change, data_type: double, description: "From the first generator to the last, along a fitted straight line, as a share of the scale."}
      - {name: ci_low, data_type: double, description: "The low end of the 95% interval."}
      - {name: ci_high, data_type: double, description: "The high end."}
      - {name: p_value, data_type: double, description: "Two-sided, before any correction."}
      - {name: is_clear, data_type: boolean, description: "Whether it is shown, allowing for the number of tasks and criteria."}
