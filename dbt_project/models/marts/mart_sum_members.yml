models:
  - name: mart_sum_members
    description: "One row per weighted sum and member: how much that member decides the sum's ranking within prompts."
    data_tests:
      - is_sound:
          name: mart_sum_members_is_sound
          arguments:
            grain: [dataset, judge, member]
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: judge, data_type: varchar, description: "The judge's name."}
      - {name: member, data_type: varchar, description: "The member's name."}
      - {name: weight, data_type: double, description: "Its weight in the sum."}
      - {name: influence, data_type: double, description: "Its share of the sum's variance within prompts. The shares add up to 1, and one that pulls against the rest is negative."}
