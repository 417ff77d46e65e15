{{ config(tags="needs_drift_readings") }}

{% set watch = "dataset, judge, judge_version, baseline, asked" %}

{#- Verdicts are equal or not. An unusable score is as far from any other as the baseline's scores are spread. -#}
{% set distance %}
    case
        when one.score is not null and other.score is not null then abs(one.score - other.score)
        when one.verdict is not distinct from other.verdict then 0
        else spread
    end
{% endset %}

with readings as (
    select *, coalesce(criterion, '') as asked from {{ source("lake", "drift_readings") }}
),

baselines as (
    select
        {{ watch }},
        coalesce(nullif(max(score) - min(score), 0), 1) as spread,
        mode(served_model order by served_model) as baseline_model
    from readings
    where reading < 2
    group by all
),

-- An item whose content has been replaced since is another item.
distances as (
    select
        {{ watch }},
        item_id,
        one.reading,
        one.served_model,
        one.read_at,
        avg({{ distance }}) as distance,
        avg(cast({{ distance }} > 0 as double)) as changed,
        avg(one.score - other.score) as shift,
        bool_or(one.verdict is distinct from 'unusable' or other.verdict is distinct from 'unusable') as is_usable,
        count(*) as compared
    from readings as one
    inner join readings as other using ({{ watch }}, item_id, shown)
    inner join baselines using ({{ watch }})
    where other.reading < least(one.reading, 2)
    group by all
),

excesses as (
    select
        {{ watch }},
        fresh.reading - 1 as check_number,
        max(fresh.read_at) as checked_at,
        count(*) as items,
        avg(cast(fresh.is_usable as double)) as usable_share,
        {{ steady("avg(fresh.changed)") }} as changed_share,
        {{ steady("avg(noise.changed)") }} as usual_share,
        {{ steady("avg(fresh.shift)") }} as score_shift,
        {{ steady("avg(fresh.distance - noise.distance)") }} as excess_change,
        {{ steady("stddev_samp(fresh.distance - noise.distance)") }} as deviation,
        mode(fresh.served_model order by fresh.served_model) as served_model
    from (select * from distances where compared = 2) as fresh
    inner join (select * from distances where reading = 1) as noise using ({{ watch }}, item_id)
    group by {{ watch }}, fresh.reading
),

tested as (
    select
        *,
        drift_test(
            excess_change, deviation, items, usable_share,
            count(*) over (partition by dataset, judge, judge_version, baseline, check_number)
        ) as test
    from excesses
)

select
    dataset,
    judge,
    judge_version,
    baseline,
    check_number,
    checked_at,
    excess_change,
    test.p_value as p_value,
    if(test.p_value is null, null, test.has_drifted) as has_drifted,
    served_model,
    baselines.baseline_model,
    items,
    changed_share,
    usual_share,
    score_shift,
    nullif(asked, '') as criterion
from tested
inner join baselines using ({{ watch }})
