models:
  - name: mart_grader_overlap
    description: "One row per criterion and two graders, on the responses without a label that both graded."
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: criterion, data_type: varchar, description: "What was rated or scored."}
      - {name: judge_a, data_type: varchar, description: "The first judge, by name."}
      - {name: judge_b, data_type: varchar, description: "The second."}
      - {name: responses, data_type: bigint, description: "Those responses."}
      - {name: disputed, data_type: bigint, description: "Those on which one passes it and the other does not."}
      - {name: agreement, data_type: double, description: "The share on which they say the same."}
