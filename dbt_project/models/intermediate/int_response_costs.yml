models:
  - name: int_response_costs
    description: "What one sample of all a judge's criteria cost, for one response."
