{{ config(materialized="parquet") }}

{% set item = "dataset, measure, criterion, item_id" %}

with items as (
    select
        dataset,
        'win' as measure,
        'overall' as criterion,
        pair_id as item_id,
        task,
        cluster_id,
        generator_a as generator,
        generator_b as opponent,
        case
            when label is not null then cast(list_position(['B', 'tie', 'A'], label) - 1 as double) / 2
            -- Raters who split have answered too.
            when no_label_reason in ('spread', 'midpoint', 'no_majority') then 0.5
        end as y,
        cast(null as double) as grade
    from {{ ref("fct_pairs") }}
    where generator_a != generator_b
    union all
    select
        dataset,
        'pass' as measure,
        criteria.criterion,
        response_id as item_id,
        responses.task,
        prompts.cluster_id,
        responses.generator,
        null as opponent,
        if(people.is_withheld, null, cast(people.human_passes as double)) as y,
        if(people.is_withheld, null, people.human) as grade
    from {{ ref("fct_responses") }} as responses
    inner join {{ ref("fct_prompts") }} as prompts using (dataset, prompt_id)
    inner join (
        select dataset, criterion from {{ ref("int_human_grades") }}
        union distinct
        select dataset, criterion from {{ ref("fct_grades") }}
    ) as criteria using (dataset)
    left join {{ ref("int_human_grades") }} as people using (dataset, response_id, criterion)
    where responses.generator is not null
),

-- `verdict` is what the judge says alone. A correction does better with `f`, which keeps a score's strength.
judged as (
    select
        dataset,
        'win' as measure,
        'overall' as criterion,
        pair_id as item_id,
        judge,
        0.5 + (for_a - for_b) / slots / 2 as verdict,
        verdict as f,
        null as grade
    from {{ ref("fct_pair_results") }}
    where is_current and slots > 0 and not is_example
    union all
    select
        dataset,
        'pass' as measure,
        criterion,
        response_id as item_id,
        judge,
        if(cut_origin = 'middle', null, coalesce(cast(judge_passes as double), 0.5)) as verdict,
        least(greatest(coalesce(scaled_score, 0.5), 0), 1) as f,
        if(scaled_score is null, null, f) as grade
    from {{ ref("fct_grades") }}
),

drawn as (
    select dataset, if(is_of_pairs, 'win', 'pass') as measure, coalesce(pair_id, response_id) as item_id, is_drawn
    from {{ ref("int_draws") }}
    where is_random and is_latest and is_complete
),

-- A draw may be complete on one criterion and not on another.
answered as (
    select dataset, measure, criterion
    from items
    inner join drawn using (dataset, measure, item_id)
    where is_drawn
    group by all
    having measure = 'win' or is_covered(count(y) / count(*))
)

-- `y` is a win or a pass, and `grade` a score from 0 to 1. s is 1 where they count.
-- Without a correction every row is its own sample, and f is nothing.
select *, 'labels' as method, null as judge, 1 as s, cast(0 as double) as f
from items
where y is not null
union all by name
select items.* exclude (y, grade), judged.verdict as y, judged.grade, 'judge' as method, judged.judge, 1 as s, 0 as f
from items
inner join judged using ({{ item }})
union all by name
select
    items.* exclude (y, grade),
    'corrected' as method,
    judged.judge,
    cast(drawn.is_drawn and items.y is not null as integer) as s,
    if(s = 1, items.y, 0) as y,
    if(s = 1, items.grade, 0) as grade,
    judged.f
from items
inner join judged using ({{ item }})
inner join drawn using (dataset, measure, item_id)
semi join answered using (dataset, measure, criterion)
