models:
  - name: int_strategy_judges
    description: "One row per scope and ranked judge, with its costs and its place on the choosing half."
