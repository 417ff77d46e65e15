models:
  - name: mart_within_prompt
    description: "One row per task, criterion, judge and generator: how well it ranks the responses to one prompt. A null task or generator pools all."
    data_tests:
      - is_sound:
          name: mart_within_prompt_is_sound
          arguments:
            grain: [dataset, task, criterion, judge, generator]
            shares: [accuracy, tie_share]
            estimate: accuracy
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: task, data_type: varchar, description: "The task, such as t2i."}
      - {name: criterion, data_type: varchar, description: "What was rated or scored."}
      - {name: judge, data_type: varchar, description: "The judge's name."}
      - {name: generator, data_type: varchar, description: "The model or checkpoint that wrote the responses."}
      - {name: prompts, data_type: bigint, description: "The prompts that have two responses whose labels differ."}
      - {name: pairs, data_type: bigint, description: "All such pairs of responses."}
      - {name: accuracy, data_type: double, description: "The mean over prompts of the share of pairs that it orders as the labels do. Guessing gets 0.5."}
      - {name: ci_low, data_type: double, description: "The low end of the 95% interval."}
      - {name: ci_high, data_type: double, description: "The high end of the 95% interval."}
      - {name: tie_share, data_type: double, description: "The share of the pairs that it scores alike, which give a trainer nothing to learn from."}
      - {name: best_of_n_gain, data_type: double, description: "What taking its top response gains: 1 for a perfect choice, and 0 for a random one."}
