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
      +materialized: plain_table
    facts:
      +materialized: plain_table
      +tags: published
      +contract:
        enforced: true
    marts:
      +materialized: plain_table
      +tags: published
      +contract:
        enforced: true
