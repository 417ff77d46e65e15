models:
  - name: int_items
    description: "One row per labelled pair, with the subsets that it is in."
