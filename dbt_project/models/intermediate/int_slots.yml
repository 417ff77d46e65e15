models:
  - name: int_slots
    description: "One row per pair, judge version and order, with its samples counted."

unit_tests:
  - name: an_unusable_reply_is_an_attempt_and_an_error_is_not
    model: int_slots
    given:
      - input: ref('fct_judgments')
        rows:
          - {pair_id: p, criterion: overall, origin: call, sample: 0, status: error}
          - {pair_id: p, criterion: overall, origin: call, sample: 1, status: truncated}
          - {pair_id: p, criterion: overall, origin: call, sample: 2, status: ok, verdict: B}
          - {pair_id: p, criterion: overall, origin: call, sample: 3, status: ok, verdict: A}
      - {input: ref('stg_calls'), rows: []}
      - {input: ref('int_pointwise_samples'), rows: []}
    expect:
      rows:
        - {attempts: 3, votes_a: 1, votes_b: 1, errors: 1, first_verdict: null, first_entry: B}
