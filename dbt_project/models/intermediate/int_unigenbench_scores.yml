models:
  - name: int_unigenbench_scores
    description: "One row per generator, judge and UniGenBench++ dimension."
