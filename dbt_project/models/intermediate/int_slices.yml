models:
  - name: int_slices
    description: "One row per labelled pair and slice that it is in."
