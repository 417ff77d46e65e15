models:
  - name: fct_grade_versions
    description: "What each version of a grader, earlier ones too, made of each response."
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: response_id, data_type: varchar, description: "The response."}
      - {name: criterion, data_type: varchar, description: "What was rated or scored."}
      - {name: judge, data_type: varchar, description: "The judge's name."}
      - {name: judge_version, data_type: varchar, description: "The version."}
      - {name: judge_passes, data_type: boolean, description: "Null if its reply is unusable."}
      - {name: cell, data_type: varchar, description: "As in `fct_grades`."}
      - {name: is_held_out, data_type: boolean, description: "Whether the response's prompt is held out."}
