models:
  - name: stg_calls
    description: "One row per call, without its text."
