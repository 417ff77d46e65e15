models:
  - name: int_disputed_items
    description: "One row per item and judge of a complete draw by disagreement."
