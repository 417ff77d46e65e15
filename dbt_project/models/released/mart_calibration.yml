models:
  - name: mart_calibration
    description: One row per judge and tenth of stated confidence.
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
      - name: judge
        data_type: varchar
        description: The judge's name.
      - name: confidence_from
        data_type: double
        description: The low end of the tenth.
      - name: confidence
        data_type: double
        description: The mean confidence that the judge stated.
      - name: verdicts
        data_type: bigint
        description: The usable verdicts behind the figure.
      - name: accuracy
        data_type: double
        description: The share of these verdicts that are right.
      - name: ci_low
        data_type: double
        description: "The low end of the 95% interval, allowing for pairs that share a prompt."
      - name: ci_high
        data_type: double
        description: The high end of the 95% interval.
