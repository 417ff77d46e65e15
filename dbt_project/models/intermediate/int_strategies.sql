with judges as (
    select * from {{ ref("int_strategy_judges") }}
),

curves as (
    select * from {{ ref("mart_test_time_scaling") }}
),

scopes as (
    select * from {{ ref("mart_scopes") }}
),

singles as (
    select dataset, scope, 'one_call' as kind, [judge] as judges, 1 as k, cost_of_one as fixed_cost from judges
    union all
    select dataset, scope, 'both_orders' as kind, [judge] as judges, 1 as k, cost_as_run as fixed_cost from judges
    where has_both_orders
),

majorities as (
    select dataset, scope, 'majority' as kind, [judge] as judges, curves.k, judges.cost_of_one * curves.k as fixed_cost
    from judges
    inner join scopes using (dataset, scope)
    inner join curves using (dataset, task, judge)
    where curves.k in (3, 5, 7, 9, 15, 31)
    group by all
    having {{ is_ranked("sum(curves.pairs) / max(scopes.labelled_pairs - scopes.tie_pairs)") }}
),

-- Any three of the best five, and all five.
juries as (
    select
        dataset,
        scope,
        'jury' as kind,
        [a.judge, b.judge, c.judge] as judges,
        1 as k,
        a.cost_as_run + b.cost_as_run + c.cost_as_run as fixed_cost
    from judges as a
    inner join judges as b using (dataset, scope)
    inner join judges as c using (dataset, scope)
    where a.place < b.place and b.place < c.place and c.place <= 5

    union all

    select
        dataset,
        scope,
        'jury' as kind,
        list(judge order by place) as judges,
        1 as k,
        if(count(cost_as_run) = 5, sum(cost_as_run), null) as fixed_cost
    from judges
    where place <= 5
    group by dataset, scope
    having count(*) = 5
),

-- To one of the best three, from any judge that is cheaper or, where a price is unknown, weaker.
cascades as (
    select
        dataset,
        scope,
        'cascade' as kind,
        [cheap.judge, strong.judge] as judges,
        1 as k,
        cheap.cost_as_run as fixed_cost,
        strong.cost_as_run as handover_cost
    from judges as cheap
    inner join judges as strong using (dataset, scope)
    where
        cheap.has_both_orders and strong.place <= 3
        and coalesce(cheap.cost_as_run < strong.cost_as_run, cheap.place > strong.place)
),

strategies as (
    select * from singles
    union all by name
    select * from majorities
    union all by name
    select * from juries
    union all by name
    select * from cascades
)

select
    *,
    row_number() over (order by dataset, scope, kind, judges, k) as strategy_id
from strategies
