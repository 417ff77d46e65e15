models:
  - name: int_task_differences
    description: "One row per task and two judge versions, on the pairs both attempted."
