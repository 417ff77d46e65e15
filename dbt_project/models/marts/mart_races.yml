models:
  - name: mart_races
    description: "One row per judge that a race stopped, and that has not gone on since."
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: judge, data_type: varchar, description: "The judge."}
      - {name: stopped_after, data_type: bigint, description: "The prompts that it had judged."}
      - {name: prompts, data_type: bigint, description: "The labelled prompts in the race."}
      - {name: margin, data_type: double, description: "It is shown to be behind another judge by more than this share."}
      - {name: calls_saved, data_type: bigint, description: "The calls that it would take to finish."}
      - {name: saved_usd, data_type: double, description: "Their estimated cost."}
