models:
  - name: mart_abstention
    description: One row per judge and confidence below which it abstains.
    columns:
      - name: dataset
        data_type: varchar
        description: The dataset's name.
      - name: judge
        data_type: varchar
        description: The judge's name.
      - name: min_confidence
        data_type: double
        description: The judge abstains below this confidence.
      - name: verdicts
        data_type: bigint
        description: The usable verdicts behind the figure.
      - name: coverage
        data_type: double
        description: "Verdicts kept, over attempted samples."
      - name: accuracy
        data_type: double
        description: The share of the kept verdicts that are right.
