models:
  - name: mart_juries
    description: "One row per dataset and budget: the best weighted jury, on the default scope's pairs that have a winner."
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: budget, data_type: varchar, description: "`any`, or `half` of the pick's price."}
      - {name: members, data_type: "varchar[]", description: "The judges in the jury that is fitted on all pairs."}
      - {name: run_as, data_type: varchar, description: "The jury with its weights, for `load_judge`."}
      - {name: accuracy, data_type: double, description: "Each fifth of the prompts is decided by a jury chosen and fitted on the rest. A tie earns half."}
      - {name: single_accuracy, data_type: double, description: "The same for the best single judge, at any price."}
      - {name: gain, data_type: double, description: "The first less the second."}
      - {name: gain_low, data_type: double, description: "The gain less 1.645 standard errors."}
      - {name: is_better, data_type: boolean, description: "Whether that is above zero."}
      - {name: cost_per_1000, data_type: double, description: "US dollars for 1,000 pairs, with pairwise members asked in both orders."}
      - {name: pairs, data_type: bigint, description: "The pairs on which it is measured."}
