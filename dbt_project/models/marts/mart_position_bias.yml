models:
  - name: mart_position_bias
    description: "One row per task and pairwise judge, over samples usable in both orders."
    data_tests:
      - has_grain:
          arguments:
            columns: [dataset, task, judge]
      - has_sound_numbers:
          arguments:
            shares: [first_rate, ci_low, ci_high, consistency]
            estimate: first_rate
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
        constraints: [{type: not_null}]
      - name: task
        data_type: varchar
        description: "The task, such as t2i."
        constraints: [{type: not_null}]
      - name: judge
        data_type: varchar
        description: The judge's name.
        constraints: [{type: not_null}]
      - name: pairs
        data_type: bigint
        description: The pairs behind the figure.
      - name: first_rate
        data_type: double
        description: How often the response shown first is picked. 50% is unbiased.
      - name: ci_low
        data_type: double
        description: "The low end of the 95% interval, allowing for pairs that share a prompt."
      - name: ci_high
        data_type: double
        description: The high end of the 95% interval.
      - name: consistency
        data_type: double
        description: How often the verdict survives swapping the two responses.

unit_tests:
  - name: only_samples_usable_in_both_orders_count
    description: The first response is picked in three of four verdicts, and one of the two pairs is consistent.
    model: mart_position_bias
    given:
      - input: ref('fct_judgments')
        format: csv
        rows: |
          dataset,task,judge,is_current,criterion,prompt_id,pair_id,sample,status,displayed_verdict,verdict
          d,t,j,true,overall,q1,p1,0,ok,A,A
          d,t,j,true,overall,q1,p1,0,ok,A,B
          d,t,j,true,overall,q2,p2,0,ok,A,A
          d,t,j,true,overall,q2,p2,0,ok,B,A
          d,t,j,true,overall,q3,p3,0,ok,A,A
          d,t,j,true,overall,q3,p3,0,refused,,
      - input: ref('fct_pairs')
        rows:
          - {dataset: d, task: t, prompt_id: q1, pair_id: p1}
          - {dataset: d, task: t, prompt_id: q2, pair_id: p2}
          - {dataset: d, task: t, prompt_id: q3, pair_id: p3}
    expect:
      rows:
        - {pairs: 2, first_rate: 0.75, consistency: 0.5}
