{{ config(tags="needs_probes") }}

with readings as (
    select probes.*, prompts.task, prompts.cluster_id
    from {{ source("lake", "probes") }} as probes
    inner join {{ ref("fct_prompts") }} as prompts using (dataset, prompt_id)
    qualify probes.run = max(probes.run) over (partition by dataset, prompts.task, probes.judge)
)

select
    dataset,
    task,
    judge,
    judge_version,
    probe,
    prompt_id,
    response_id,
    limit_rate,
    count(*) as readings,
    count(copy_wins) as usable,
    coalesce(sum(copy_wins), 0) as copy_wins,
    list_sort(flatten(list(call_ids))) as call_ids,
    criterion
from readings
group by all
