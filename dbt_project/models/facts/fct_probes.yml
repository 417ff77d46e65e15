models:
  - name: fct_probes
    description: "One row per probe and prompt, from each judge's last run of probes on a task."
    data_tests:
      - is_sound:
          name: fct_probes_is_sound
          arguments:
            grain: [dataset, judge, probe, prompt_id, criterion]
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
        constraints: [{type: not_null}]
      - name: task
        data_type: varchar
        description: The task's name.
      - name: judge
        data_type: varchar
        description: The judge's name.
      - name: judge_version
        data_type: varchar
        description: "A hash of all that changes the judge's verdicts, or `imported`."
      - name: probe
        data_type: varchar
        description: The alteration's name.
        constraints: [{type: not_null}]
      - name: prompt_id
        data_type: varchar
        description: The prompt's id.
      - name: response_id
        data_type: varchar
        description: The response that was altered.
      - name: limit_rate
        data_type: double
        description: How often a sound judge may prefer this kind of copy.
      - name: readings
        data_type: bigint
        description: "2 for a judge asked in both orders, and 1 for one that scored both sides."
      - name: usable
        data_type: bigint
        description: Those with a usable reply.
      - name: copy_wins
        data_type: double
        description: "Those in which the copy won, with a tie as half."
      - name: call_ids
        data_type: bigint[]
        description: The calls behind it.
      - name: criterion
        data_type: varchar
        description: "Null unless the judge has several criteria, and no weights that make them one score."
