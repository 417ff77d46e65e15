models:
  - name: int_rewardbench2_subsets
    description: "One row per judge and RewardBench 2 subset, Ties included."
