models:
  - name: int_rewardbench_scores
    description: "One row per judge and RewardBench subset, section or overall score."
