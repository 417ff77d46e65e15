models:
  - name: fct_responses
    description: One row per response.
    data_tests:
      - is_sound:
          name: fct_responses_is_sound
          arguments:
            grain: [dataset, response_id]
            numbers: [quality]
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
      - name: role
        data_type: varchar
        description: "side (of a pair), candidate or step."
      - name: generator
        data_type: varchar
        description: The model that made the response.
      - name: correct
        data_type: boolean
        description: Whether the response is known to be right.
      - name: quality
        data_type: double
        description: The response's known quality.
      - name: label_origin
        data_type: varchar
        description: "Who made `correct` and `quality`, if the ingest said so."
      - name: characters
        data_type: bigint
        description: The length of its text.
      - name: images
        data_type: bigint
        description: Its number of images.
      - name: absent_images
        data_type: bigint
        description: Images that are named but not in the lake.
      - name: content_hash
        data_type: varchar
        description: Equal for equal content; null while any is absent.
