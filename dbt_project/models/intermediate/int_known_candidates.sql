with candidates as (
    select
        *,
        if(count(correct) over (partition by dataset, task) > 0, 'correct', 'quality') as measure
    from {{ ref("fct_responses") }}
    where role = 'candidate'
)

select
    dataset,
    task,
    prompt_id,
    response_id,
    measure,
    if(measure = 'correct', cast(correct as double), quality) as worth
from candidates
where worth is not null
