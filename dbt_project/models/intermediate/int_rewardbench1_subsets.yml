models:
  - name: int_rewardbench1_subsets
    description: One row per judge and RewardBench 1 subset.
