{{ config(tags="needs_human_ratings") }}

with given as (
    select
        *,
        lower(criterion) as folded,
        coalesce(label_origin = 'model', false) as is_by_a_model,
        response_id is not null and rating is not null and scale_low is null as lacks_scale
    from {{ source("lake", "human_ratings") }}
),

found_scales as materialized (
    select
        dataset,
        folded,
        is_by_a_model,
        true as lacks_scale,
        scale_of(list(rating order by rating), list(times order by rating)) as scale
    from (select dataset, folded, is_by_a_model, rating, count(*) as times from given where lacks_scale group by all)
    group by all
),

ratings as (
    select
        given.* replace (
            coalesce(given.scale_low, found.scale.low) as scale_low,
            coalesce(given.scale_high, found.scale.high) as scale_high
        ),
        case
            when given.scale_low is not null then 'stated'
            when found.scale.is_usual then 'usual'
            when lacks_scale then 'unclear'
        end as scale_origin
    from given
    left join found_scales as found using (dataset, folded, is_by_a_model, lacks_scale)
),

settings as (
    select * from {{ ref("stg_settings") }}
),

scaled as (
    select
        *,
        rating between least(scale_low, scale_high) and greatest(scale_low, scale_high) as is_on_scale,
        if(is_on_scale, (rating - scale_low) / nullif(scale_high - scale_low, 0), null) as position,
        if(pair_id is null, null, {{ steady("1 + 5 * position") }}) as six_point,
        -- A scale with a middle point has no step on the thresholds, so the step just short of one counts too.
        abs(scale_high - scale_low) % 2 = 0 as has_middle
    from ratings
)

select
    scaled.dataset,
    scaled.pair_id,
    scaled.response_id,
    scaled.rater,
    scaled.criterion,
    scaled.rating,
    scaled.grade,
    scaled.scale_low,
    scaled.scale_high,
    scaled.scale_origin,
    scaled.is_on_scale,
    scaled.six_point,
    case
        when scaled.six_point is null then null
        when scaled.grade is not null then scaled.grade
        when scaled.six_point >= settings.a_from or (scaled.has_middle and scaled.six_point > settings.a_from - 1)
            then 'A'
        when scaled.six_point <= settings.b_up_to or (scaled.has_middle and scaled.six_point < settings.b_up_to + 1)
            then 'B'
        else 'tie'
    end as vote,
    scaled.anonymous as is_anonymous,
    scaled.label_origin,
    scaled.step
from scaled
cross join settings
