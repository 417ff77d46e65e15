models:
  - name: fct_marks
    description: "One row per labelled question of a response's checklist, and judge version."
    data_tests:
      - is_sound:
          name: fct_marks_is_sound
          arguments:
            grain: [dataset, response_id, criterion, step, judge, judge_version]
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: task, data_type: varchar, description: "The task, such as t2i."}
      - {name: prompt_id, data_type: varchar, description: "The prompt's id."}
      - {name: response_id, data_type: varchar, description: "The response's id."}
      - {name: criterion, data_type: varchar, description: "What was rated or scored."}
      - {name: step, data_type: integer, description: "The question's number in the list, from 1."}
      - {name: question, data_type: varchar, description: "Its text."}
      - {name: judge, data_type: varchar, description: "The judge's name."}
      - {name: judge_version, data_type: varchar, description: "The judge's version."}
      - {name: is_current, data_type: boolean, description: "Whether that version is the current one."}
      - {name: human_passes, data_type: boolean, description: "Whether the label is yes."}
      - {name: mark, data_type: double, description: "The judge's mark, as a mean over its samples. Null if it gave none for this question."}
      - {name: judge_passes, data_type: boolean, description: "Whether the judge says yes. Null if its reply was unusable."}
