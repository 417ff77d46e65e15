models:
  - name: int_sum_members
    description: "One row per version of a weighted sum, and member of it."
