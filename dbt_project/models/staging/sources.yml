sources:
  - name: lake
    description: >
      The lake's current rows, as of the start of the build: the newest of each grain, from finished ingests, without
      retractions. The profile's plugin creates these views from the same definition that the planner uses.
    schema: lake
    tables:
      - name: split_prompts
      - name: responses
      - name: generator_arrivals
      - name: dataset_pairs
      - name: human_ratings
      - name: judges
      - name: all_dataset_judges
      - name: settings_or_defaults
      - name: priced_calls
      - name: judgments
      - name: scores
      - name: choices
      - name: matches
      - name: reported_scores
      - name: draws
      - name: flags
      - name: probes
      - name: drift_readings
      - name: runs
      - name: unsettled_judges
      - name: standing_stops
      - name: judge_arrivals
