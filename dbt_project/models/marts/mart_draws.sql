{{ config(tags="needs_draws") }}

with draws as (
    select * from {{ ref("int_draws") }}
),

criteria as (
    select dataset, criterion from {{ ref("int_human_grades") }}
    union distinct
    select dataset, criterion from {{ ref("fct_grades") }}
),

per_criterion as (
    select dataset, draw, criterion, count(labels.human) as labelled
    from draws
    inner join criteria using (dataset)
    left join {{ ref("int_human_grades") }} as labels using (dataset, response_id, criterion)
    where is_drawn and not is_of_pairs
    group by all
),

by_criteria as (
    select
        dataset,
        draw,
        list(criterion order by criterion) as criteria,
        list(labelled order by criterion) as labelled_on_each
    from per_criterion
    group by all
),

counted as (
    select
        dataset,
        draw,
        method,
        if(is_of_pairs, 'pairs', 'responses') as subject,
        is_latest,
        count(*) as population,
        {{ count_where("is_drawn") }} as drawn,
        {{ count_where("is_drawn and is_answered") }} as labelled,
        is_complete
    from draws
    group by all
)

select * from counted
left join by_criteria using (dataset, draw)
