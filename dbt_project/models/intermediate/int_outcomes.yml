models:
  - name: int_outcomes
    description: "The one narrow table: a row per pair and judge version, with all its readings counted."

unit_tests:
  - name: an_unusable_reply_is_an_attempt_and_an_error_is_not
    model: int_outcomes
    given:
      - input: ref('fct_judgments')
        format: csv
        rows: |
          dataset,pair_id,judge,judge_version,shown_order,criterion,origin,sample,status,verdict
          d,p,j,v,forward,overall,call,0,error,
          d,p,j,v,forward,overall,call,1,truncated,
          d,p,j,v,forward,overall,call,2,ok,B
          d,p,j,v,forward,overall,call,3,ok,A
      - {input: ref('int_pairs'), rows: [{dataset: d, pair_id: p, pair_key: 1}]}
      - {input: ref('int_versions'), rows: [{dataset: d, judge: j, judge_version: v, version_key: 1}]}
      - {input: ref('stg_calls'), rows: []}
      - {input: ref('int_pointwise_samples'), rows: []}
      - {input: ref('int_examples'), rows: []}
    expect:
      rows:
        - {forward_attempts: 3, forward_votes_a: 1, forward_votes_b: 1, errors: 1, first_forward: null, forward_entry: B}
