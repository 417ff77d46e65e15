with votes as (
    select * from {{ ref("int_strategy_votes") }}
),

ranking as (
    select * from {{ ref("mart_ranking") }}
),

per_task as (
    select
        dataset,
        scope,
        judge,
        task,
        bool_or(is_pointwise) as is_pointwise,
        avg({{ vote_credit("lead", "votes") }}) filter (where is_choosing) as accuracy,
        {{ count_where("slots = 2") }} as in_both_orders,
        count(*) as pairs
    from votes
    group by all
),

per_judge as (
    select
        dataset,
        scope,
        judge,
        bool_or(is_pointwise) as is_pointwise,
        {{ is_ranked("sum(in_both_orders) / sum(pairs)") }} as has_both_orders,
        {{ steady("avg(accuracy)") }} as accuracy
    from per_task
    group by all
)

select
    per_judge.*,
    ranking.cost_per_1000_pairs / if(per_judge.is_pointwise, 1, 2) as cost_of_one,
    cost_of_one * if(per_judge.has_both_orders, 2, 1) as cost_as_run,
    -- Only the choosing half may decide which judges are tried together.
    row_number() over (partition by dataset, scope order by per_judge.accuracy desc nulls last, judge asc) as place
from per_judge
inner join ranking using (dataset, scope, judge)
