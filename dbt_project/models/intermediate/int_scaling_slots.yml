models:
  - name: int_scaling_slots
    description: One row per slot with at least its judge's commonest number of samples.
