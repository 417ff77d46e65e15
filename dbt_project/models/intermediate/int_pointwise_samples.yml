models:
  - name: int_pointwise_samples
    description: "One row per pair, pointwise judge version and sample, comparing the two sides' scores."
