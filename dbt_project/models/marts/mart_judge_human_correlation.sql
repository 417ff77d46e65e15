{{ config(tags="needs_human_ratings") }}

with responses as (
    select * from {{ ref("fct_responses") }}
),

-- A scale given from high to low, where the low number is best, is turned round.
people as (
    select
        dataset,
        response_id,
        criterion,
        {{ steady("avg(if(scale_low > scale_high, scale_low + scale_high - rating, rating))") }} as rating,
        min(least(scale_low, scale_high)) as low,
        max(greatest(scale_low, scale_high)) as high
    from {{ ref("fct_human_ratings") }}
    where response_id is not null and fct_human_ratings.rating is not null and is_on_scale is not false
        -- A judge that labelled a draw would be set against itself.
        and rater not in (select judge from {{ ref("dim_judges") }} where label_origin = 'model')
    group by all
),

scales as (
    select * from {{ ref("stg_judge_criteria") }}
),

readings as (
    select dataset, response_id, judge, judge_version, criterion, score
    from {{ ref("fct_scores") }}
    where is_current and status = 'ok' and step is null and criterion != 'overall'
    union all
    select dataset, response_id, judge, judge_version, 'overall' as criterion, score
    from {{ ref("fct_response_scores") }}
    where is_current and status = 'ok'
),

both_sides as (
    select
        dataset,
        responses.task,
        responses.generator,
        judge,
        criterion,
        people.rating,
        -- On the raters' scale where both scales are known; otherwise as the judge gave it.
        round(avg(coalesce(
            people.low + (people.high - people.low) * (readings.score - scales.low) / (scales.high - scales.low),
            readings.score
        )), 12) as score
    from readings
    inner join people using (dataset, response_id, criterion)
    inner join responses using (dataset, response_id)
    left join scales using (judge, judge_version, criterion)
    group by dataset, responses.task, responses.generator, judge, criterion, people.rating, response_id
),

{% set keys = "dataset, task, generator, judge, criterion" %}

-- Ratings and scores take few values, so the rest works on their counts.
counted as (
    select {{ keys }}, rating, score, count(*) as n from both_sides
    where generator is not null
    group by all
    union all by name
    select dataset, task, judge, criterion, rating, score, count(*) as n from both_sides
    group by all
),

-- Equal values share the mean of their ranks.
ranked as (
    select
        *,
        {% for column in ["rating", "score"] %}
            sum(n) over (partition by {{ keys }} order by {{ column }})
            - (sum(n) over (partition by {{ keys }}, {{ column }}) - 1) / 2 as {{ column }}_rank,
        {% endfor %}
        range(n) as copies
    from counted
)

select
    {{ keys }},
    count(*) as responses,
    {{ correlation("rating", "score") }} as pearson,
    {{ correlation("rating_rank", "score_rank") }} as spearman,
    {{ steady("avg(abs(rating - score))") }} as mean_absolute_error
from (select *, unnest(copies) as copy_number from ranked)
group by all
