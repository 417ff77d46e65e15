{{ config(tags="needs_scores") }}

with weights as (
    select
        *,
        count(*) over same as weighted_criteria,
        min(low) over same != max(low) over same or min(high) over same != max(high) over same as scales_differ
    from {{ ref("stg_judge_criteria") }}
    where weight != 0
    window same as (partition by judge, judge_version)
),

every_score as (
    select * from {{ ref("fct_scores") }}
),

-- Several criteria with no weights and no `overall` make no score.
scores as (
    select * from every_score
    semi join (
        select dataset, task, judge, judge_version from every_score
        group by all
        having
            bool_or(criterion = 'overall') or min(criterion) = max(criterion)
            or (judge, judge_version) in (select (weights.judge, weights.judge_version) from weights)
    ) using (dataset, task, judge, judge_version)
),

spent as (
    select * from {{ ref("int_response_costs") }}
),

{% set keys = "dataset, task, prompt_id, response_id, judge, judge_version, is_current, sample" %}

per_criterion as (
    select
        {{ keys }},
        criterion,
        {{ worst_status("status") }} as worst,
        max(score) filter (where step is null) as whole_score,
        -- A solution with a failed step, or one not judged yet, has no step scores.
        if(
            bool_and(status = 'ok') filter (where step is not null) and count(step) >= coalesce(max(step_count), 0),
            list_transform(
                list_sort(list(struct_pack(step, score)) filter (where step is not null)), lambda item: item.score
            ),
            null
        ) as step_scores,
        coalesce(whole_score, {{ mean_of("step_scores") }}) as criterion_score
    from scores
    group by all
),

-- `overall` if the judge gives one; else its declared weights; else its only criterion.
counted as (
    select
        per_criterion.*,
        bool_or(criterion = 'overall') over by_judge as has_overall,
        min(criterion) over by_judge = max(criterion) over by_judge as has_one_criterion,
        if(has_overall or (has_one_criterion and weights.weight is null), 1, weights.weight) as used_weight,
        if(has_overall or weights.weight is null, 1, weights.weighted_criteria) as criteria_needed,
        -- Criteria of different scales are each put on 0 to 1 before they are weighted.
        if(
            weights.scales_differ and weights.low is not null,
            (criterion_score - weights.low) / (weights.high - weights.low),
            criterion_score
        ) as weighable_score
    from per_criterion
    left join weights using (judge, judge_version, criterion)
    window by_judge as (partition by dataset, task, judge, judge_version)
    qualify used_weight is not null and (criterion = 'overall' or not has_overall)
),

combined as (
    select
        {{ keys }},
        count(criterion_score) = max(criteria_needed) as is_whole,
        if(is_whole, 'ok', {{ worst_status("worst") }}) as status,
        case
            when not is_whole then null
            when count(*) = 1 then max(criterion_score * sign(used_weight))
            else {{ steady("sum(weighable_score * used_weight) / sum(abs(used_weight))") }}
        end as score,
        is_whole and count(whole_score) = count(*) as is_outcome,
        if(count(*) = 1, any_value(step_scores), null) as steps
    from counted
    group by all
)

select
    {{ keys }},
    combined.status,
    combined.score,
    combined.is_outcome,
    combined.steps as step_scores,
    spent.price_usd,
    spent.latency_s,
    coalesce(spent.input_truncated, false) as input_truncated
from combined
left join spent using (dataset, response_id, judge, judge_version, sample)
-- Every reading so far is usable, but some are still to come.
where combined.is_whole or combined.status != 'ok'
