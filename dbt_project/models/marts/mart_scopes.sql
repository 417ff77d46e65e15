with tasks as (
    select * from {{ ref("mart_datasets") }}
    where labelled_pairs > 0
),

covered as (
    select * from {{ ref("int_task_results") }}
    where {{ is_ranked("coverage") }}
),

-- A judge that covers no task whole, such as one tried on a few pairs, has no say in what is shared.
shared as (
    select
        dataset,
        task
    from covered
    inner join (select dataset, count(distinct judge) as judges from covered group by all) using (dataset)
    group by all
    having count(*) = max(judges)
),

scopes as (
    select dataset, 'all' as scope, task from tasks
    union all
    select dataset, 'task:' || task as scope, task from tasks
    union all
    select dataset, 'shared' as scope, task from shared
    where dataset in (select tasks.dataset from tasks anti join shared using (dataset, task))
)

select
    dataset,
    scopes.scope,
    task,
    cast(sum(tasks.labelled_pairs) over (partition by dataset, scopes.scope) as bigint) as labelled_pairs,
    cast(sum(tasks.tie_pairs) over (partition by dataset, scopes.scope) as bigint) as tie_pairs
from scopes
inner join tasks using (dataset, task)
