models:
  - name: int_task_results
    description: "One row per task and judge, with the sums that accuracies and intervals are made of."
