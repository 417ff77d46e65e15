models:
  - name: mart_suspect_labels
    description: "One row per pair whose label the jury doubts. Correcting or dropping only these labels flatters the judges."
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: pair_id, data_type: varchar, description: "The pair. It is never a held-out one."}
      - {name: label, data_type: varchar, description: "Its label."}
      - {name: support, data_type: double, description: "How likely a jury fitted on other prompts finds that label. It is under 0.3."}
      - {name: rank, data_type: bigint, description: "1 is the least likely."}
