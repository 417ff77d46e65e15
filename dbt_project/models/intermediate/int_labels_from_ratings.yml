models:
  - name: int_labels_from_ratings
    description: "One row per rated pair, with the label that MMRB2's rules give or the rule that drops it."

unit_tests:
  - name: rules_apply_in_order
    description: 6, 5, 4 has a mean of 5 and two votes for A. 5, 5, 2 has a mean of exactly 4, inside the band.
    model: int_labels_from_ratings
    given:
      - input: ref('fct_human_ratings')
        format: csv
        rows: |
          pair_id,criterion,six_point,vote
          kept,overall,6,A
          kept,overall,5,A
          kept,overall,4,tie
          middle,overall,5,A
          middle,overall,5,A
          middle,overall,2,B
          alone,overall,6,A
      - input: ref('stg_settings')
        rows:
          - {min_raters: 3, max_spread: 4, midpoint_low: 3, midpoint_high: 4}
    expect:
      rows:
        - {pair_id: kept, label: A, dropped_by: null}
        - {pair_id: middle, label: null, dropped_by: midpoint}
        - {pair_id: alone, label: null, dropped_by: too_few_raters}
