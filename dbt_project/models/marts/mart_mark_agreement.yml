models:
  - name: mart_mark_agreement
    description: "One row per criterion: how far people agree on pass or fail, on the responses that several of them rated."
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: criterion, data_type: varchar, description: "What was rated or scored."}
      - {name: responses, data_type: bigint, description: "The responses with two ratings or more."}
      - {name: ratings, data_type: bigint, description: "Their ratings."}
      - {name: agreement, data_type: double, description: "How often two raters of one response both pass it, or both fail it."}
      - {name: krippendorff_alpha, data_type: double, description: "That agreement beyond chance: 0 is none, and 1 is complete."}
