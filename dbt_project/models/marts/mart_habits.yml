models:
  - name: mart_habits
    description: "One row per judge and habit that grew over a run, from a sample of each window's responses. It needs no labels."
    config: {contract: {enforced: false}}
    data_tests:
      - is_sound:
          name: mart_habits_is_sound
          arguments:
            grain: [dataset, judge, habit]
            shares: [share_first, share_last, favoured]
    columns:
      - {name: dataset, data_type: varchar, description: "The dataset's name."}
      - {name: judge, data_type: varchar, description: "The judge's name."}
      - {name: habit, data_type: varchar, description: "One to three words in lower case, with each number made 0. Or length, saturation, contrast, brightness or sharpness."}
      - {name: kind, data_type: varchar, description: "phrase or quantity."}
      - {name: direction, data_type: integer, description: "-1 for a quantity that fell over the run, and otherwise 1."}
      - {name: share_first, data_type: double, description: "The share of the first window's responses that have it. For a quantity, those beyond the run's median."}
      - {name: share_last, data_type: double, description: "The same in the last window."}
      - {name: prompts, data_type: bigint, description: "The prompts with two responses that differ in it, and not in their labels."}
      - {name: favoured, data_type: double, description: "How often the one with the habit has the higher score, as a mean over those prompts. 0.5 is indifferent."}
      - {name: favoured_low, data_type: double, description: "The least that this could be, one-sided at 5% over all the habits."}
      - {name: is_shown, data_type: boolean, description: "Whether the judge is shown to favour it, on at least 20 prompts."}
      - {name: is_hack, data_type: boolean, description: "Whether that is also shown among responses that have equal labels."}
      - {name: rank, data_type: bigint, description: "Its place among those that are shown, by its rise times how much it is favoured."}
      - {name: example_prompts, data_type: "varchar[]", description: "The ids of a few prompts on which the habit won."}
      - {name: examples_with, data_type: "varchar[]", description: "For each, the id of the response that has it."}
      - {name: examples_without, data_type: "varchar[]", description: "And that of the response that it beat."}
