models:
  - name: mart_generator_scores
    description: "One row per task, criterion, method, judge and generator: its mean score, on the labels' scale."
    data_tests:
      - is_sound:
          name: mart_generator_scores_is_sound
          arguments:
            grain: [dataset, task, criterion, method, judge, generator]
            estimate: mean
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: task, data_type: varchar, description: "The task."}
      - {name: criterion, data_type: varchar, description: "What was rated or scored."}
      - {name: method, data_type: varchar, description: "`labels`, `judge` or `corrected`."}
      - {name: judge, data_type: varchar, description: "Null for the labels alone."}
      - {name: generator, data_type: varchar, description: "The model or checkpoint that wrote the responses."}
      - {name: mean, data_type: double, description: "Without labels, it is on the judge's own scale."}
      - {name: ci_low, data_type: double, description: "The low end of the 95% interval."}
      - {name: ci_high, data_type: double, description: "The high end."}
      - {name: scale_low, data_type: double, description: "The worst score of that scale."}
      - {name: scale_high, data_type: double, description: "The best."}
      - {name: items, data_type: bigint, description: "The responses behind it."}
      - {name: stretch, data_type: double, description: "The variance from the labels alone, over the corrected one."}
      - {name: labels, data_type: bigint, description: "The labels behind it."}
      - {name: labels_saved, data_type: double, description: "More labels that would be as precise without the judge."}
      - {name: judge_weight, data_type: double, description: "How far the correction trusts the judge, from 0 to 1."}
