{{ config(tags="needs_human_ratings") }}

with per_response as (
    select dataset, criterion, count(*) as marks, {{ count_where("position >= settings.human_cut") }} as passes
    from {{ ref("int_marks") }}
    cross join {{ ref("stg_settings") }} as settings
    where position is not null
    group by dataset, criterion, response_id, step
    having count(*) > 1
),

summed as (
    select
        dataset,
        criterion,
        count(*) as responses,
        {{ total("marks") }} as ratings,
        sum(passes) as all_passes,
        1 - sum(2 * passes * (marks - passes)) / sum(marks * (marks - 1)) as agreement,
        sum(passes * (marks - passes) / (marks - 1)) as splits
    from per_response
    group by all
)

select
    * exclude (all_passes, splits),
    {{ steady("1 - (ratings - 1) * splits / nullif(all_passes * (ratings - all_passes), 0)") }} as krippendorff_alpha
from summed
