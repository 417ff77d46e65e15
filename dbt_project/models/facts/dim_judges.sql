with judges as (
    select * from {{ source("lake", "judges") }}
),

working as (
    select judge, judge_version, bool_or(has_worked) as has_worked from {{ ref("stg_dataset_judges") }} group by all
),

versions as (
    select
        judges.*,
        row_number() over (partition by judge order by coalesce(has_worked, false) desc, run desc) - 1 as versions_ago,
        nullif(json_extract_string(settings, '$.version'), '') as version_name
    from judges
    left join working using (judge, judge_version)
),

named as (
    select
        *,
        judge || '@' || if(
            count(*) over (partition by judge, version_name) > 1, judge_version, coalesce(version_name, judge_version)
        ) as versioned_name
    from versions
)

select
    judge,
    judge_version,
    versions_ago = 0 as is_current,
    versions_ago,
    if(versions_ago = 0, judge, versioned_name) as display_name,
    versioned_name,
    kind,
    mode,
    model,
    kind in ('first', 'longer', 'more-images', 'random') as is_baseline,
    json_exists(settings, '$.preset') as is_prompted,
    cast(json_merge_patch(settings, '{"rubric": null}') as varchar) as settings,
    dense_rank() over (order by arrivals.run, judge) as arrival
from named
left join {{ source("lake", "judge_arrivals") }} as arrivals using (judge)
