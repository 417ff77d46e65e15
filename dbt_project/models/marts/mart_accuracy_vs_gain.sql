{{ config(tags="needs_matches") }}

with gains as (
    select * from {{ ref("mart_knockout") }}
    where gain is not null
),

ranking as (
    select * from {{ ref("mart_standings") }}
    where basis = 'strict'
),

-- The benchmark's task of the same name, if it has one; otherwise all its tasks.
related as (
    select
        gains.dataset,
        gains.task,
        gains.n,
        ranking.dataset as benchmark_dataset,
        gains.judge,
        ranking.accuracy,
        gains.gain
    from gains
    inner join ranking on gains.judge = ranking.judge and ranking.rank is not null
    left join (select distinct dataset, scope from ranking) as same_task
        on ranking.dataset = same_task.dataset and same_task.scope = 'task:' || gains.task
    where ranking.scope = coalesce(same_task.scope, 'all')
),

-- Any two points lie on a line, so r needs three.
correlated as (
    select
        dataset,
        task,
        n,
        benchmark_dataset,
        count(*) as judges,
        if(count(*) > 2, {{ correlation("accuracy", "gain") }}, null) as pearson_r
    from related
    group by all
)

select * from related
inner join correlated using (dataset, task, n, benchmark_dataset)
