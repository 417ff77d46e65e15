with responses as (
    select * from {{ ref("fct_responses") }}
),

rated as (
    select
        dataset,
        response_id,
        criterion,
        {{ steady("median(position)") }} as human,
        bool_and(scale_origin != 'unclear') as has_clear_scale,
        bool_or(label_origin is not distinct from 'model') as is_model_labelled
    from {{ ref("int_marks") }}
    where position is not null
    group by all
),

-- A candidate's `correct` stands in where nobody has rated it.
grades as (
    select * from rated
    union all
    select
        dataset,
        response_id,
        'overall' as criterion,
        cast(correct as double) as human,
        true as has_clear_scale,
        label_origin is not distinct from 'model' as is_model_labelled
    from responses
    anti join (select * from rated where criterion = 'overall') using (dataset, response_id)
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
