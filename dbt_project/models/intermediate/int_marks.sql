{{ config(materialized="view") }}

with spellings as (
    select dataset, lower(criterion) as folded, min(criterion) as spelled
    from (select distinct dataset, criterion from {{ ref("fct_scores") }})
    group by all
    having count(*) = 1
),

marks as (
    select *, lower(criterion) as folded from {{ ref("fct_human_ratings") }}
    where response_id is not null and rating is not null and is_on_scale is not false
)

select
    dataset,
    response_id,
    rater,
    coalesce(spellings.spelled, marks.criterion) as criterion,
    rating,
    scale_low,
    scale_high,
    {{ on_unit_scale("rating", "scale_low", "scale_high", "min(rating) over same", "max(rating) over same") }}
        as position
from marks
left join spellings using (dataset, folded)
window same as (partition by dataset, folded, scale_low is null)
