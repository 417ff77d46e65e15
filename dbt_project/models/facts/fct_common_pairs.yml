models:
  - name: fct_common_pairs
    description: "One row per pair of the scope `common`: those that all the judges attempted."
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: pair_id, data_type: varchar, description: "The pair's id."}
