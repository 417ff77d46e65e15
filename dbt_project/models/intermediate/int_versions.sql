select
    versions.*,
    cast(row_number() over (order by dataset, versions.display_name) as integer) as version_key,
    stops.judge is not null as is_stopped,
    versions.is_current and not (versions.is_baseline or is_stopped or coalesce(replies.fails_check, false))
        as may_contend
from {{ ref("dim_dataset_judges") }} as versions
left join {{ ref("mart_usable_replies") }} as replies using (dataset, judge)
left join {{ source("lake", "standing_stops") }} as stops using (dataset, judge, judge_version)
