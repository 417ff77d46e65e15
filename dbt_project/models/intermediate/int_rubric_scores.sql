with prompts as (
    select * from {{ ref("fct_prompts") }}
),

responses as (
    select * from {{ ref("fct_responses") }}
),

criteria as (
    select
        *,
        count(*) over (partition by benchmark) as criteria
    from {{ ref("rubric_criteria") }}
),

scores as (
    select * from {{ ref("fct_scores") }}
    where is_current and status = 'ok' and step is null
),

-- Each response counts overall, in its source and in its category.
grouped as (
    select
        dataset,
        responses.response_id,
        prompts.benchmark,
        coalesce(responses.generator, 'unknown') as generator,
        responses.correct,
        unnest(list_distinct(['', prompts.source || '/',
            if(prompts.benchmark = 'rover-ig', prompts.category || '/', null)]))
            as prefix
    from responses
    inner join prompts using (dataset, prompt_id)
    where prompts.benchmark in (select criteria.benchmark from criteria)
),

normalised as (
    select
        grouped.* exclude (correct),
        scores.judge,
        criteria.code,
        criteria.weight,
        criteria.criteria,
        100 * (avg(scores.score) - criteria.low) / (criteria.high - criteria.low) as points
    from grouped
    inner join scores using (dataset, response_id)
    inner join criteria using (benchmark, criterion)
    group by dataset, response_id, benchmark, generator, prefix, judge, code, weight, criteria, low, high
),

-- ROVER keeps every score it has. UniREditBench drops a response that lacks any of its three.
kept as (
    select
        *,
        min(points) over response = 100 as is_perfect
    from normalised
    window response as (partition by dataset, response_id, judge, prefix)
    qualify benchmark != 'unireditbench' or count(*) over response = criteria
),

{% set keys = "dataset, benchmark, generator, judge, prefix" %}

metrics as (
    select {{ keys }}, code, 1 as level, avg(points) as value, count(*) as items
    from kept
    group by all

    union all

    -- Pooled over scores, not a mean of the criteria's means.
    select
        {{ keys }},
        if(benchmark = 'unireditbench', 'overall', 'AVG') as code,
        0 as level,
        sum(points * weight) / sum(weight) as value,
        count(distinct response_id) as items
    from kept
    group by all

    union all

    select
        {{ keys }},
        'Accuracy' as code,
        1 as level,
        100 * avg(cast(is_perfect as double)) as value,
        count(distinct response_id) as items
    from kept
    where benchmark = 'unireditbench'
    group by all

    union all by name

    select
        dataset,
        benchmark,
        generator,
        prefix,
        'Acc' as code,
        1 as level,
        100 * avg(cast(correct as double)) as value,
        count(*) as items
    from grouped
    where correct is not null
    group by all
)

select
    dataset,
    benchmark,
    generator,
    judge,
    prefix || code as metric,
    if(prefix = '', level, 2) as level,
    value,
    items
from metrics
