{{ config(tags="needs_stops") }}

select dataset, judge, stops.stopped_after, stops.prompts, stops.margin, stops.calls_saved, stops.saved_usd
from {{ source("lake", "standing_stops") }} as stops
semi join (select * from {{ ref("int_versions") }} where is_current) using (dataset, judge, judge_version)
