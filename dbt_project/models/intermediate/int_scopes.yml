models:
  - name: int_scopes
    description: "One row per scope and basis with its size and the level of chance. `contenders` is null if no judge was asked."
