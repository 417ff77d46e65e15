{{ config(tags="needs_drift_readings") }}

select dataset, judge, judge_version, baseline, reading, item_id, verdict, score, read_at, criterion
from {{ source("lake", "drift_readings") }}
