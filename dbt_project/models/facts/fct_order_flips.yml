models:
  - name: fct_order_flips
    description: "One row per pair and current pairwise judge, over samples usable in both orders."
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
        constraints: [{type: not_null}]
      - name: pair_id
        data_type: varchar
        description: The pair's id.
        constraints: [{type: not_null}]
      - name: prompt_id
        data_type: varchar
        description: The prompt's id.
      - name: task
        data_type: varchar
        description: "The task, such as t2i."
      - name: judge
        data_type: varchar
        description: The judge's name.
        constraints: [{type: not_null}]
      - name: samples
        data_type: bigint
        description: Samples with a usable verdict in both orders.
      - name: flipped_samples
        data_type: bigint
        description: Those whose verdict changed with the order.
      - name: picked_first
        data_type: bigint
        description: Their verdicts for the response shown first.
      - name: picked_a_side
        data_type: bigint
        description: Their verdicts that are not ties.

unit_tests:
  - name: only_samples_usable_in_both_orders_count
    description: The first response is picked in three of four verdicts, and one of the two pairs is consistent.
    model: fct_order_flips
    given:
      - input: ref('fct_judgments')
        format: csv
        rows: |
          dataset,task,judge,judge_version,criterion,prompt_id,pair_id,sample,status,displayed_verdict,verdict
          d,t,j,v,overall,q1,p1,0,ok,A,A
          d,t,j,v,overall,q1,p1,0,ok,A,B
          d,t,j,v,overall,q2,p2,0,ok,A,A
          d,t,j,v,overall,q2,p2,0,ok,B,A
          d,t,j,v,overall,q3,p3,0,ok,A,A
          d,t,j,v,overall,q3,p3,0,refused,,
      - input: ref('int_pairs')
        rows:
          - {dataset: d, task: t, prompt_id: q1, pair_id: p1, pair_key: 1}
          - {dataset: d, task: t, prompt_id: q2, pair_id: p2, pair_key: 2}
          - {dataset: d, task: t, prompt_id: q3, pair_id: p3, pair_key: 3}
      - {input: ref('int_versions'), rows: [{dataset: d, judge: j, judge_version: v, version_key: 1, is_current: true}]}
    expect:
      rows:
        - {pair_id: p1, picked_first: 2, flipped_samples: 1}
        - {pair_id: p2, picked_first: 1, flipped_samples: 0}
