models:
  - name: int_pairs
    description: "One row per pair, with integer keys. They follow the order of dataset, task and prompt."
