models:
  - name: mart_grader_errors
    description: "One row per task, criterion, grader and generator, on that generator's labelled responses."
    config: {contract: {enforced: false}}
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: task, data_type: varchar, description: "The task."}
      - {name: criterion, data_type: varchar, description: "What was rated or scored."}
      - {name: judge, data_type: varchar, description: "The judge's name."}
      - {name: generator, data_type: varchar, description: "The model or checkpoint that wrote the responses."}
      - {name: true_pass_rate, data_type: double, description: "Of the responses labelled pass, the share that the grader gets right."}
      - {name: true_pass_rate_low, data_type: double, description: "The low end of its 95% interval."}
      - {name: true_pass_rate_high, data_type: double, description: "The high end."}
      - {name: true_pass_rate_of_others, data_type: double, description: "The same rate on the other generators' responses."}
      - {name: true_fail_rate, data_type: double, description: "Of the responses labelled fail, the share that the grader gets right."}
      - {name: true_fail_rate_low, data_type: double, description: "The low end of its 95% interval."}
      - {name: true_fail_rate_high, data_type: double, description: "The high end."}
      - {name: true_fail_rate_of_others, data_type: double, description: "The same rate on the other generators' responses."}
      - {name: differs, data_type: boolean, description: "Whether either rate is shown to differ from the other generators', after Holm's correction."}
      - {name: pass_differs, data_type: boolean, description: "Whether the true-pass rate does."}
      - {name: fail_differs, data_type: boolean, description: "Whether the true-fail rate does."}
