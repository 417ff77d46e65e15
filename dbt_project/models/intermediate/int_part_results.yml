models:
  - name: int_part_results
    description: "One row per part and current judge that was asked about it: what it covered, and what that cost."
