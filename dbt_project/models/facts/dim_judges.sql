with judges as (
    select * from {{ source("lake", "judge_versions") }}
),

versions as (
    select
        *,
        nullif(json_extract_string(settings, '$.version'), '') as version_name
    from judges
)

select
    judge,
    judge_version,
    versions_ago = 0 as is_current,
    versions_ago,
    case
        when versions_ago = 0 then judge
        when count(*) over (partition by judge, version_name) > 1 then judge || '@' || judge_version
        else judge || '@' || coalesce(version_name, judge_version)
    end as display_name,
    kind,
    mode,
    model,
    kind in ('first', 'longer', 'more-images', 'random') as is_baseline,
    json_exists(settings, '$.preset') as is_prompted,
    cast(json_merge_patch(settings, '{"rubric": null}') as varchar) as settings
from versions
