models:
  - name: mart_spend
    description: One row per judge version.
    data_tests:
      - is_sound:
          name: mart_spend_is_sound
          arguments:
            grain: [dataset, judge, judge_version]
            numbers: [cost_usd]
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
        constraints: [{type: not_null}]
      - name: judge
        data_type: varchar
        description: The judge's name.
        constraints: [{type: not_null}]
      - name: judge_version
        data_type: varchar
        description: "A hash of all that changes the judge's verdicts, or `imported`."
        constraints: [{type: not_null}]
      - name: calls
        data_type: bigint
        description: Calls made or imported.
      - name: failed_calls
        data_type: bigint
        description: Calls that ended in an error.
      - name: unpriced_calls
        data_type: bigint
        description: "Calls whose price is unknown, and is missing from the spend."
      - name: cost_usd
        data_type: double
        description: The sum over all calls with a known price.
      - name: input_tokens
        data_type: bigint
        description: Tokens read.
      - name: output_tokens
        data_type: bigint
        description: "Tokens written, thinking included."
      - name: truncated_inputs
        data_type: bigint
        description: "Inputs that were too long, and that the judge saw only in part."
      - name: calls_with_converted_images
        data_type: bigint
        description: Calls in which an image was not sent as its original bytes.
      - name: is_complete
        data_type: boolean
        description: "False if a call has no price, or a run ended with calls in flight whose replies were not saved."
      - name: batch_calls
        data_type: bigint
        description: Calls that were bought in a provider's batch, at half the price.
