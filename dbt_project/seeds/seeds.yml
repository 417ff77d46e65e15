seeds:
  - name: rewardbench_subsets
    description: One row per subset of RewardBench 1 and 2, with its section and its official weight there.
  - name: rubric_criteria
    description: One row per criterion of a rubric benchmark, with its code in summaries, its scale and its weight.
