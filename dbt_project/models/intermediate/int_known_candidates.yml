models:
  - name: int_known_candidates
    description: One row per candidate whose correctness or quality is known.
