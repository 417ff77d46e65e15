sources:
  - name: lake
    description: >
      The lake's current rows, as of the start of the build: the newest of each grain, from finished ingests, without
      retractions. The profile's plugin creates these views from the same definition that the planner uses.
    schema: lake
    tables:
      - {name: split_prompts, description: "Prompts, each marked as held out or not."}
      - {name: responses, description: "Responses, with their content, generator and any verifiable label."}
      - {name: generator_arrivals, description: "The run in which each generator of a dataset first came."}
      - {name: dataset_pairs, description: "Pairs of responses and their given labels, tournament matches aside."}
      - {name: human_ratings, description: "Each rating of a pair or a response, by a person or by a model that labelled a draw."}
      - {name: judges, description: "Each version of each judge, with its settings."}
      - {name: all_dataset_judges, description: "The judge versions that have a reading in each dataset."}
      - {name: settings_or_defaults, description: "The value of each setting that a model reads."}
      - {name: priced_calls, description: "Each call that was made, with its cost at today's prices."}
      - {name: judgments, description: "What was read from each pairwise reply."}
      - {name: scores, description: "What was read from each pointwise reply, for each criterion and step."}
      - {name: choices, description: "What was read from each listwise reply."}
      - {name: matches, description: "The matches of knockout tournaments."}
      - {name: reported_scores, description: "Benchmark scores that came with an import."}
      - {name: draws, description: "The items that `judgelake sample` could have drawn, and whether it did."}
      - {name: flags, description: "The items that a rater passed over."}
      - {name: probes, description: "What each judge said of each probe."}
      - {name: drift_readings, description: "What a judge said each time that `drift` asked it."}
      - {name: runs, description: "When each command that wrote to the lake began and ended."}
      - {name: unsettled_judges, description: "The judges of a run that ended before all its calls were saved."}
      - {name: standing_stops, description: "The judges that a race stopped, and that have not gone on since."}
      - {name: judge_arrivals, description: "The run in which each judge first came."}
