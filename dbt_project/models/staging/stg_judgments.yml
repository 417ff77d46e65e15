models:
  - name: stg_judgments
    description: "One row per reading, with reverse verdicts turned back into the pair's own sides."

unit_tests:
  - name: a_reverse_verdict_is_turned_back
    model: stg_judgments
    given:
      - input: source('lake', 'judgments')
        rows:
          - {pair_id: p1, shown_order: forward, verdict: A}
          - {pair_id: p2, shown_order: reverse, verdict: A}
          - {pair_id: p3, shown_order: reverse, verdict: tie}
    expect:
      rows:
        - {pair_id: p1, displayed_verdict: A, verdict: A}
        - {pair_id: p2, displayed_verdict: A, verdict: B}
        - {pair_id: p3, displayed_verdict: tie, verdict: tie}
