models:
  - name: int_confidences
    description: "One row per pair, judge and whole percent of stated confidence."
