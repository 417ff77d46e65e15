models:
  - name: int_best_of_n_pools
    description: "One row per prompt, judge, aggregation, number of samples and n; null where the pool is too small."
