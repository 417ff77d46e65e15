models:
  - name: int_parts
    description: "One row per basis, task and subset of its labelled pairs. Every scope is made of these."
