models:
  - name: mart_scopes
    description: One row per task of each scope that judges are ranked on.
    data_tests:
      - is_sound:
          name: mart_scopes_is_sound
          arguments:
            grain: [dataset, scope, task]
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
        constraints: [{type: not_null}]
      - name: scope
        data_type: varchar
        description: "all, main, widest, shared, common, held_out, working, task:NAME or held_out:NAME."
        constraints: [{type: not_null}]
      - name: task
        data_type: varchar
        description: "The task, such as t2i."
        constraints: [{type: not_null}]
      - name: labelled_pairs
        data_type: bigint
        description: Labelled pairs in the whole scope.
      - name: tie_pairs
        data_type: bigint
        description: Pairs labelled tie in the whole scope.
