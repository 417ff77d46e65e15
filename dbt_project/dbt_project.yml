name: judgelake
profile: judgelake
require-dbt-version: ">=1.11.0"

flags:
  send_anonymous_usage_stats: false

on-run-end:
  - "{{ publish(results) }}"

models:
  judgelake:
    staging:
      +materialized: view
    intermediate:
      +materialized: table
    facts:
      +materialized: table
      +tags: published
      +contract:
        enforced: true
    released:
      +materialized: view
      +tags: published
      +contract:
        enforced: true
    marts:
      +materialized: table
      +tags: published
      +contract:
        enforced: true
