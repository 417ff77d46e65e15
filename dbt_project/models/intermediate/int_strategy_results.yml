models:
  - name: int_strategy_results
    description: One row per strategy and half of the prompts.
