models:
  - name: int_entrants
    description: "One row per scope, basis and current judge: all that is counted of it, and why it cannot be the pick."
