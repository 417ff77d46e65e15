models:
  - name: fct_generator_outcomes
    description: "One row per criterion and response of a generator, or pair of two, for the labels and for each judge that was asked."
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: task, data_type: varchar, description: "The task."}
      - {name: criterion, data_type: varchar, description: "What was rated or scored."}
      - {name: measure, data_type: varchar, description: "`win` for a pair, and `pass` for a response."}
      - {name: judge, data_type: varchar, description: "Null for the labels. Those have a row for every item, labelled or not."}
      - {name: item_id, data_type: varchar, description: "The pair or the response."}
      - {name: cluster_id, data_type: varchar, description: "Its prompt, as intervals count prompts."}
      - {name: generator, data_type: varchar, description: "The generator of the response, or of a pair's side A."}
      - {name: opponent, data_type: varchar, description: "That of side B."}
      - {name: outcome, data_type: double, description: "1 for a pass or a win, and 0 for the opposite. A tie or an unusable reply is 0.5."}
      - {name: grade, data_type: double, description: "The rating or the score, from 0 to 1."}
      - {name: unusable, data_type: double, description: "The share of the judge's replies that failed or could not be used."}
      - {name: has_clear_scale, data_type: boolean, description: "Whether the grade's scale is stated, or is plainly a usual one."}
      - {name: is_model_labelled, data_type: boolean, description: "Whether a model made the label."}
      - {name: is_drawn, data_type: boolean, description: "Whether the latest random draw picked it. Null unless that draw covers it and is labelled."}
