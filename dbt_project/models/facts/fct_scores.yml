models:
  - name: fct_scores
    description: One row per score of a response or a step.
    data_tests:
      - is_sound:
          name: fct_scores_is_sound
          arguments:
            grain: [dataset, response_id, judge, judge_version, criterion, step, sample]
            numbers: [score]
            words:
              status: [ok, unparseable, refused, truncated, unsupported, error]
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
        constraints: [{type: not_null}]
      - name: response_id
        data_type: varchar
        description: The response's id.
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
      - name: judge_version
        data_type: varchar
        description: "A hash of all that changes the judge's verdicts, or `imported`."
        constraints: [{type: not_null}]
      - name: is_current
        data_type: boolean
        description: Whether this is the judge's current version on this dataset.
      - name: criterion
        data_type: varchar
        description: "What is being rated; `overall` by default."
        constraints: [{type: not_null}]
      - name: step
        data_type: integer
        description: "The step's number, from 1; null for the whole response."
      - name: step_count
        data_type: integer
        description: "How many steps the response has, where known."
      - name: sample
        data_type: integer
        description: "The sample's number, from 0."
        constraints: [{type: not_null}]
      - name: status
        data_type: varchar
        description: "ok, unparseable, refused, truncated, unsupported or error."
      - name: score
        data_type: double
        description: The score. Higher is better.
      - name: origin
        data_type: varchar
        description: "call (made here), parsed (an imported reply) or given (an imported value)."
      - name: call_id
        data_type: bigint
        description: The call in the lake that holds the reply.
