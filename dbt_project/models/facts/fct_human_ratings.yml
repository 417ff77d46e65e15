models:
  - name: fct_human_ratings
    description: One row per rating of a pair or a response.
    data_tests:
      - is_sound:
          name: fct_human_ratings_is_sound
          arguments:
            grain: [dataset, pair_id, response_id, rater, criterion, step]
            numbers: [rating, scale_low, scale_high, six_point]
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
        constraints: [{type: not_null}]
      - name: pair_id
        data_type: varchar
        description: The pair's id.
      - name: response_id
        data_type: varchar
        description: The response's id.
      - name: rater
        data_type: varchar
        description: The rater's name.
        constraints: [{type: not_null}]
      - name: criterion
        data_type: varchar
        description: "What is being rated; `overall` by default."
        constraints: [{type: not_null}]
      - name: rating
        data_type: double
        description: The number given.
      - name: grade
        data_type: varchar
        description: "The grade given, if not a number."
      - name: scale_low
        data_type: double
        description: "The end of the scale that is strongly B, or worst."
      - name: scale_high
        data_type: double
        description: "The end that is strongly A, or best."
      - name: scale_origin
        data_type: varchar
        description: "`stated`; `usual`, for one such as 1 to 5 that the ratings plainly fit; or `unclear`, for the range that was seen."
      - name: is_on_scale
        data_type: boolean
        description: Whether the rating lies on its scale.
      - name: six_point
        data_type: double
        description: "A pair's rating on the six-point scale, where 6 is strongly A."
      - name: vote
        data_type: varchar
        description: "A, B or tie."
      - name: is_anonymous
        data_type: boolean
        description: Whether raters are only numbered within each pair.
      - name: label_origin
        data_type: varchar
        description: "Who made the rating, if the ingest said so: `human`, `construction` or `model`."
      - name: step
        data_type: integer
        description: "The number of a question in the prompt's checklist, from 1. Null for the whole response."
