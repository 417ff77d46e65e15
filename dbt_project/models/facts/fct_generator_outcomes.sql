{{ config(tags="needs_generators", materialized="parquet") }}

with pairs as (
    select
        dataset,
        task,
        'overall' as criterion,
        'win' as measure,
        pair_id as item_id,
        cluster_id,
        generator_a as generator,
        generator_b as opponent,
        case
            when label is not null then cast(list_position(['B', 'tie', 'A'], label) - 1 as double) / 2
            -- Raters who split have answered too.
            when no_label_reason in ('spread', 'midpoint', 'no_majority') then 0.5
        end as outcome,
        true as has_clear_scale,
        coalesce(label_origin = 'model', false) as is_model_labelled
    from {{ ref("fct_pairs") }}
    where generator_a != generator_b
),

criteria as (
    select dataset, criterion from {{ ref("int_human_grades") }}
    union distinct
    select dataset, criterion from {{ ref("fct_grades") }}
),

responses as (
    select
        dataset,
        responses.task,
        criteria.criterion,
        'pass' as measure,
        response_id as item_id,
        prompts.cluster_id,
        responses.generator,
        if(people.is_withheld, null, cast(people.human_passes as double)) as outcome,
        if(people.is_withheld, null, people.human) as grade,
        coalesce(people.has_clear_scale, true) as has_clear_scale,
        coalesce(people.is_model_labelled, false) as is_model_labelled
    from {{ ref("fct_responses") }} as responses
    inner join {{ ref("fct_prompts") }} as prompts using (dataset, prompt_id)
    inner join criteria using (dataset)
    left join {{ ref("int_human_grades") }} as people using (dataset, response_id, criterion)
    where responses.generator is not null
),

items as (
    select * from pairs
    union all by name
    select * from responses
),

graders as (
    select
        dataset,
        task,
        criterion,
        judge,
        bool_or(cut_origin = 'middle') as has_no_cut,
        coalesce(bool_or(low is not null) or scale_of([min(score), max(score)], [1, 1]).is_usual, false)
            as has_clear_scale
    from {{ ref("int_grades") }}
    where is_current
    group by all
),

-- A call that failed left no grade, and must not be mistaken for one that was never made.
asked as (
    select distinct dataset, task, response_id, judge from {{ ref("fct_scores") }}
    where is_current
),

judged as (
    select
        dataset,
        'win' as measure,
        'overall' as criterion,
        pair_id as item_id,
        judge,
        0.5 + (for_a - for_b) / nullif(slots, 0) / 2 as outcome,
        cast(null as double) as grade,
        coalesce(1 - (for_a + for_b + for_tie) / nullif(slots, 0), 1) as unusable,
        true as has_clear_scale
    from {{ ref("fct_pair_results") }}
    where is_current and not is_example
    union all
    select
        dataset,
        'pass' as measure,
        criterion,
        response_id as item_id,
        judge,
        if(graders.has_no_cut or grades.cut_origin is null, null, coalesce(cast(judge_passes as double), 0.5))
            as outcome,
        if(grades.scaled_score is null, null, least(greatest(grades.scaled_score, 0), 1)) as grade,
        cast(grades.score is null as double) as unusable,
        graders.has_clear_scale
    from asked
    inner join graders using (dataset, task, judge)
    left join {{ ref("fct_grades") }} as grades using (dataset, response_id, criterion, judge)
),

drawn as (
    select dataset, if(is_of_pairs, 'win', 'pass') as measure, coalesce(pair_id, response_id) as item_id, is_drawn
    from {{ ref("int_draws") }}
    where is_random and is_latest and is_complete
),

-- A draw may be complete on one criterion and not on another.
answered as (
    select dataset, measure, criterion, true as is_answered
    from items
    inner join drawn using (dataset, measure, item_id)
    where is_drawn
    group by all
    having measure = 'win' or is_covered(count(outcome) / count(*))
),

outcomes as (
    select items.*, if(answered.is_answered, drawn.is_drawn, null) as is_drawn
    from items
    left join drawn using (dataset, measure, item_id)
    left join answered using (dataset, measure, criterion)
    union all by name
    select items.* exclude (outcome, grade, has_clear_scale, is_model_labelled), judged.* exclude (
        dataset, measure, criterion, item_id
    )
    from items
    inner join judged using (dataset, measure, criterion, item_id)
)

select
    dataset,
    task,
    criterion,
    measure,
    judge,
    item_id,
    cluster_id,
    generator,
    opponent,
    outcome,
    grade,
    cast(unusable as double) as unusable,
    has_clear_scale,
    is_model_labelled,
    is_drawn
from outcomes
