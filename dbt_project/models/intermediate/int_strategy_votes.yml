models:
  - name: int_strategy_votes
    description: "One row per scope, ranked judge and pair that all ranked judges attempted."
