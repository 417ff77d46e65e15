models:
  - name: fct_pairs
    description: "One row per pair, tournament matches aside, with its given label or the one its ratings make."
    data_tests:
      - is_sound:
          name: fct_pairs_is_sound
          arguments:
            grain: [dataset, pair_id]
            numbers: [mean_rating]
            words:
              label: [A, B, tie]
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
      - name: source
        data_type: varchar
        description: The source named in the file.
      - name: category
        data_type: varchar
        description: The category named in the file.
      - name: role
        data_type: varchar
        description: "benchmark, or candidate if it came without a label."
      - name: label
        data_type: varchar
        description: "A, B, tie, or null."
      - name: label_origin
        data_type: varchar
        description: "human, construction, model or unspecified."
      - name: given_label
        data_type: varchar
        description: "The label that came with the pair, rather than from ratings."
      - name: labelled_by
        data_type: varchar[]
        description: Judges that helped to make the label.
      - name: no_label_reason
        data_type: varchar
        description: "easy, unrated, too_few_raters, spread, midpoint or no_majority."
      - name: easy_side
        data_type: varchar
        description: The side that the ensemble all but agreed on.
      - name: raters
        data_type: bigint
        description: The number of ratings on the scale.
      - name: mean_rating
        data_type: double
        description: Their mean on the six-point scale.
      - name: majority_vote
        data_type: varchar
        description: The vote of more than half of the raters.
      - name: preference_strength
        data_type: varchar
        description: "strong, moderate or slight: a mean 2 or more, 1 or more, or less than 1 from the middle."
      - name: generators
        data_type: varchar
        description: same or different.
      - name: response_a_id
        data_type: varchar
        description: Response A.
      - name: response_b_id
        data_type: varchar
        description: Response B.
      - name: generator_a
        data_type: varchar
        description: Response A's generator.
      - name: generator_b
        data_type: varchar
        description: Response B's generator.
      - name: characters_a
        data_type: bigint
        description: The length of response A's text.
      - name: characters_b
        data_type: bigint
        description: The length of response B's text.
      - name: images_a
        data_type: bigint
        description: Response A's number of images.
      - name: images_b
        data_type: bigint
        description: Response B's number of images.
      - name: has_content
        data_type: boolean
        description: "Whether all content is present, so that a judge can see it."
      - name: cluster_id
        data_type: varchar
        description: "The prompt that stands for it in intervals: one for the same content in several tasks."
      - name: is_held_out
        data_type: boolean
        description: "Whether its prompt is in the share that `diff` and the pair viewer leave out."
      - name: disputed_label
        data_type: varchar
        description: "The label of a pair drawn because judges disagreed on it. It counts only in `mart_disputed_gaps`."
      - name: slices
        data_type: map(varchar, varchar)
        description: "The columns named with `--slice`, and their values."
