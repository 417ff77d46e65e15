models:
  - name: dim_generators
    description: "One row per generator of a dataset, in the order in which they came."
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: generator, data_type: varchar, description: "The model or checkpoint that wrote the responses."}
      - {name: place, data_type: bigint, description: "By recorded step, or else by the ingest that brought it. Those of one ingest share a place."}
      - {name: last_step, data_type: bigint, description: "The latest training step at which it was recorded."}
      - {name: is_newest, data_type: boolean, description: "Whether it alone came last."}
