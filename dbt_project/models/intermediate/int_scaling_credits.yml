models:
  - name: int_scaling_credits
    description: "One row per such slot and k, with the expected credit of a majority of k."
