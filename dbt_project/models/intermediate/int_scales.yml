models:
  - name: int_scales
    description: "The scale on which a mean score is given: that of the labels, or without any that of the judge."
