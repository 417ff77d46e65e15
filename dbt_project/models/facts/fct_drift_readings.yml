models:
  - name: fct_drift_readings
    description: "One row per item and time that `drift` asked a judge about it."
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: judge, data_type: varchar, description: "The judge."}
      - {name: judge_version, data_type: varchar, description: "Its version."}
      - {name: baseline, data_type: integer, description: "The number of the snapshot."}
      - {name: reading, data_type: integer, description: "0 and 1 are the snapshot, and each later one is a check."}
      - {name: item_id, data_type: varchar, description: "The pair or the response."}
      - {name: verdict, data_type: varchar, description: "A, B, tie or unusable."}
      - {name: score, data_type: double, description: "For a pointwise judge."}
      - {name: read_at, data_type: timestamp, description: "In UTC."}
      - {name: criterion, data_type: varchar, description: "Null for a verdict, or for a response's one score."}
