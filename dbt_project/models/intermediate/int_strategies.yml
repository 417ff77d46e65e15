models:
  - name: int_strategies
    description: One row per strategy to be tried.
