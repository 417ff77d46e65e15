models:
  - name: int_scored_pairs
    description: "One row per attempted, labelled pair and current judge that did not help to label it."
