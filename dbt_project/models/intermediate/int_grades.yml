models:
  - name: int_grades
    description: "One row per response, criterion and version of a pointwise judge that attempted it, as a pass or a fail."
