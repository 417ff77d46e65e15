models:
  - name: fct_prompt_rankings
    description: "One row per prompt whose responses' labels differ, criterion, current judge and generator. A null generator pools all."
    data_tests:
      - is_sound:
          name: fct_prompt_rankings_is_sound
          arguments:
            grain: [dataset, criterion, judge, prompt_id, generator]
            shares: [credit]
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: task, data_type: varchar, description: "The task, such as t2i."}
      - {name: criterion, data_type: varchar, description: "What was rated or scored."}
      - {name: judge, data_type: varchar, description: "The judge's name."}
      - {name: prompt_id, data_type: varchar, description: "The prompt's id."}
      - {name: cluster_id, data_type: varchar, description: "The same for a prompt that stands in several tasks."}
      - {name: is_held_out, data_type: boolean, description: "Whether the prompt is held out."}
      - {name: generator, data_type: varchar, description: "The model or checkpoint that wrote the responses."}
      - {name: pairs, data_type: bigint, description: "The pairs of responses whose labels differ."}
      - {name: ties, data_type: bigint, description: "Those that the judge scores alike."}
      - {name: credit, data_type: double, description: "The share that it orders as the labels do. A tie earns half, and an unusable score nothing."}
      - {name: gain, data_type: double, description: "The label of its top response less the prompt's mean label, on a scale from 0 to 1."}
      - {name: possible_gain, data_type: double, description: "The prompt's best label less its mean label."}
