models:
  - name: int_marks
    description: "One row per rating of a single response, from 0 to 1. Its criterion is spelled as the judges spell it."
