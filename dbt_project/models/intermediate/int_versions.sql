select
    versions.*,
    cast(row_number() over (order by dataset, versions.display_name) as integer) as version_key,
    versions.is_current and not versions.is_baseline and not coalesce(replies.fails_check, false) as may_contend
from {{ ref("dim_dataset_judges") }} as versions
left join {{ ref("mart_usable_replies") }} as replies using (dataset, judge)
