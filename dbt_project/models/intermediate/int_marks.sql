{{ config(materialized="view") }}

with marks as (
    select *, lower(criterion) as folded from {{ ref("fct_human_ratings") }}
    where response_id is not null and rating is not null and is_on_scale
    -- People's labels go before a model's.
    qualify
        label_origin is distinct from 'model'
        or bool_and(label_origin is not distinct from 'model') over (partition by dataset, response_id, folded)
),

of_judges as (
    select dataset, lower(criterion) as folded, min(criterion) as spelled
    from (select distinct dataset, criterion from {{ ref("fct_scores") }})
    group by all
    having count(*) = 1
)

select
    dataset,
    response_id,
    rater,
    coalesce(of_judges.spelled, min(marks.criterion) over (partition by dataset, folded)) as criterion,
    step,
    rating,
    scale_low,
    scale_high,
    scale_origin,
    label_origin,
    (rating - scale_low) / nullif(scale_high - scale_low, 0) as position
from marks
left join of_judges using (dataset, folded)
