models:
  - name: fct_choices
    description: One row per reading of a listwise reply.
    data_tests:
      - is_sound:
          name: fct_choices_is_sound
          arguments:
            grain: [dataset, prompt_id, judge, judge_version, sample]
            numbers: [given_credit]
            words:
              status: [ok, unparseable, refused, truncated, unsupported, error]
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
        constraints: [{type: not_null}]
      - name: prompt_id
        data_type: varchar
        description: The prompt's id.
        constraints: [{type: not_null}]
      - name: task
        data_type: varchar
        description: "The task, such as t2i."
      - name: judge
        data_type: varchar
        description: The judge's name.
        constraints: [{type: not_null}]
      - name: judge_version
        data_type: varchar
        description: "A hash of all that changes the judge's verdicts, or `imported`."
        constraints: [{type: not_null}]
      - name: is_current
        data_type: boolean
        description: Whether this is the judge's current version on this dataset.
      - name: sample
        data_type: integer
        description: "The sample's number, from 0."
        constraints: [{type: not_null}]
      - name: status
        data_type: varchar
        description: "ok, unparseable, refused, truncated, unsupported or error."
      - name: shown
        data_type: varchar[]
        description: The response ids in the order shown.
      - name: picked_id
        data_type: varchar
        description: The response picked.
      - name: given_credit
        data_type: double
        description: The credit in a published result file.
      - name: call_id
        data_type: bigint
        description: The call in the lake that holds the reply.
