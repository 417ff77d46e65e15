models:
  - name: mart_modality_bias
    description: "One row per task and judge, over pairs in which exactly one response has an image."
    data_tests:
      - is_sound:
          name: mart_modality_bias_is_sound
          arguments:
            grain: [dataset, task, judge]
            estimate: gap
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
      - name: task
        data_type: varchar
        description: "The task, such as t2i."
      - name: judge
        data_type: varchar
        description: The judge's name.
      - name: image_preferred_pairs
        data_type: bigint
        description: Pairs in which only the better response has an image.
      - name: text_preferred_pairs
        data_type: bigint
        description: Pairs in which only the worse response has an image.
      - name: image_preferred_accuracy
        data_type: double
        description: Accuracy on image_preferred_pairs.
      - name: text_preferred_accuracy
        data_type: double
        description: Accuracy on text_preferred_pairs.
      - name: gap
        data_type: double
        description: "Accuracy on the first group minus accuracy on the second, as a share: 0.1 is 10 points. 0 is unbiased."
      - name: ci_low
        data_type: double
        description: "The low end of the 95% interval, allowing for pairs that share a prompt."
      - name: ci_high
        data_type: double
        description: The high end of the 95% interval.
