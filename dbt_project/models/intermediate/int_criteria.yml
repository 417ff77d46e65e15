models:
  - name: int_criteria
    description: "What a judge that gives one score is measured on: the labels made under its own criterion, else the only ones, else `overall`."
