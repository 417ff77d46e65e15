with ratings as (
    select * from {{ ref("fct_human_ratings") }}
    where vote is not null and criterion = 'overall'
),

settings as (
    select * from {{ ref("stg_settings") }}
),

tallied as (
    select
        dataset,
        pair_id,
        count(*) as raters,
        if(bool_or(label_origin = 'model'), 'model', 'human') as origin,
        -- Plain votes have no strength, so only their majority counts.
        count(grade) = count(*) as are_votes,
        {{ steady("avg(six_point)") }} as mean_rating,
        {{ steady("max(six_point) - min(six_point)") }} as spread,
        case
            {% for vote in ["A", "B", "tie"] %}
                when 2 * {{ count_where("vote = '" ~ vote ~ "'") }} > count(*) then '{{ vote }}'
            {% endfor %}
        end as majority
    from ratings
    group by dataset, pair_id
)

select
    tallied.* exclude (are_votes),
    case
        when tallied.raters < settings.min_raters then 'too_few_raters'
        when tallied.are_votes then if(tallied.majority is null, 'no_majority', null)
        when tallied.spread > settings.max_spread then 'spread'
        when tallied.mean_rating between settings.midpoint_low and settings.midpoint_high then 'midpoint'
        when tallied.majority is null or tallied.majority = 'tie' then 'no_majority'
    end as dropped_by,
    if(dropped_by is null, tallied.majority, null) as label
from tallied
cross join settings
