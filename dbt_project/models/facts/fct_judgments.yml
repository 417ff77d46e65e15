models:
  - name: fct_judgments
    description: One row per reading of a pairwise reply.
    data_tests:
      - is_sound:
          name: fct_judgments_is_sound
          arguments:
            words:
              shown_order: [forward, reverse]
              status: [ok, unparseable, refused, truncated, unsupported, error]
              verdict: [A, B, tie]
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
      - name: pair_id
        data_type: varchar
        description: The pair's id.
      - name: prompt_id
        data_type: varchar
        description: The prompt's id.
      - name: task
        data_type: varchar
        description: "The task, such as t2i."
      - name: judge
        data_type: varchar
        description: The judge's name.
      - name: judge_version
        data_type: varchar
        description: "A hash of all that changes the judge's verdicts, or `imported`."
      - name: is_current
        data_type: boolean
        description: Whether this is the judge's current version on this dataset.
      - name: shown_order
        data_type: varchar
        description: "forward shows A first, and reverse shows B first."
      - name: sample
        data_type: integer
        description: "The sample's number, from 0."
      - name: criterion
        data_type: varchar
        description: "What is being rated; `overall` by default."
      - name: status
        data_type: varchar
        description: "ok, unparseable, refused, truncated, unsupported or error."
      - name: displayed_verdict
        data_type: varchar
        description: "The verdict as the judge gave it, where A is the response shown first."
      - name: verdict
        data_type: varchar
        description: The verdict in the pair's own sides.
      - name: given_verdict
        data_type: varchar
        description: "An imported value as MMRB2's rule sees it, in the pair's own sides."
      - name: confidence
        data_type: double
        description: "The confidence that the judge stated, from 0 to 1."
      - name: score_a
        data_type: double
        description: "Response A's score on this criterion, where the reply gives one."
      - name: score_b
        data_type: double
        description: "Response B's score on this criterion, where the reply gives one."
      - name: origin
        data_type: varchar
        description: "call (made here), parsed (an imported reply) or given (an imported value)."
      - name: call_id
        data_type: bigint
        description: The call in the lake that holds the reply.
