models:
  - name: mart_test_time_scaling
    description: "One row per task, judge and number of samples that vote."
    data_tests:
      - is_sound:
          name: mart_test_time_scaling_is_sound
          arguments:
            grain: [dataset, task, judge, k]
            shares: [accuracy, ci_low, ci_high]
            estimate: accuracy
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
      - name: k
        data_type: bigint
        description: The number of samples that vote.
        constraints: [{type: not_null}]
      - name: pairs
        data_type: bigint
        description: The pairs behind the figure.
      - name: slots
        data_type: bigint
        description: Pairs times orders behind the figure.
      - name: accuracy
        data_type: double
        description: The exact expected accuracy of a majority of k samples.
      - name: ci_low
        data_type: double
        description: "The low end of the 95% interval, allowing for pairs that share a prompt."
      - name: ci_high
        data_type: double
        description: The high end of the 95% interval.

unit_tests:
  - name: slots_are_averaged_at_each_k
    model: mart_test_time_scaling
    given:
      - input: ref('int_scaling_credits')
        rows:
          - {task: t, version_key: 1, cluster_key: 1, is_tie: false, share_of_pair: 0.5, k: 1, credit: 0.75}
          - {task: t, version_key: 1, cluster_key: 1, is_tie: false, share_of_pair: 0.5, k: 1, credit: 0.25}
          - {task: t, version_key: 1, cluster_key: 1, is_tie: false, share_of_pair: 0.5, k: 3, credit: 1}
          - {task: t, version_key: 1, cluster_key: 1, is_tie: false, share_of_pair: 0.5, k: 3, credit: 0.5}
      - {input: ref('int_versions'), rows: [{version_key: 1}]}
    expect:
      rows:
        - {k: 1, pairs: 1, slots: 2, accuracy: 0.5}
        - {k: 3, pairs: 1, slots: 2, accuracy: 0.75}
