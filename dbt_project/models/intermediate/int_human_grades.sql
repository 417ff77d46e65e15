with responses as (
    select * from {{ ref("fct_responses") }}
),

per_step as (
    select
        dataset,
        response_id,
        criterion,
        step,
        median(position) as human,
        bool_and(scale_origin != 'unclear') as has_clear_scale,
        bool_or(position not in (0, 1)) as is_a_grade,
        list(rater) filter (where label_origin = 'model') as labelled_by
    from {{ ref("int_marks") }}
    where position is not null
    group by all
),

-- A checklist's label is its share of yes.
rated as (
    select
        dataset,
        response_id,
        criterion,
        {{ steady("avg(human)") }} as human,
        bool_and(has_clear_scale) as has_clear_scale,
        bool_or(is_a_grade) as is_a_grade,
        list_distinct(flatten(list(labelled_by))) as labelled_by,
        bool_or(per_step.labelled_by is not null) as is_model_labelled
    from per_step
    group by all
),

-- A candidate's `correct` stands in where no person has rated it.
grades as (
    select * from rated
    where
        not (criterion = 'overall' and is_model_labelled)
        or (dataset, response_id) not in (select (dataset, response_id) from responses where correct is not null)
    union all
    select
        dataset,
        response_id,
        'overall' as criterion,
        cast(correct as double) as human,
        true as has_clear_scale,
        false as is_a_grade,
        [] as labelled_by,
        coalesce(label_origin = 'model', false) as is_model_labelled
    from responses
    anti join (select * from rated where criterion = 'overall' and not is_model_labelled) using (dataset, response_id)
    where correct is not null
),

withheld as (
    select distinct dataset, response_id, true as is_withheld from {{ ref("int_draws") }}
    where int_draws.is_withheld
)

select
    grades.*,
    responses.task,
    prompts.cluster_id,
    prompts.is_held_out,
    grades.human >= settings.human_cut as human_passes,
    coalesce(withheld.is_withheld, false) as is_withheld
from grades
inner join responses using (dataset, response_id)
inner join {{ ref("fct_prompts") }} as prompts using (dataset, prompt_id)
left join withheld using (dataset, response_id)
cross join {{ ref("stg_settings") }} as settings
