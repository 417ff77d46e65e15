models:
  - name: stg_judge_criteria
    description: "One row per judge version and criterion, with its declared scale and weight."
