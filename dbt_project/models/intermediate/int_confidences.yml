models:
  - name: int_confidences
    description: "One row per usable verdict on a labelled pair that states a confidence."
