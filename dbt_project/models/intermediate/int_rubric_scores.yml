models:
  - name: int_rubric_scores
    description: "One row per generator, judge and metric of ROVER or UniREditBench."
