with strategies as (
    select * from {{ ref("int_strategies") }}
),

votes as (
    select * from {{ ref("int_strategy_votes") }}
),

scaling as (
    select * from {{ ref("int_scaling_credits") }}
),

members as (
    select
        *,
        unnest(judges) as judge,
        generate_subscripts(judges, 1) as seat
    from strategies
),

{% set pair = "strategy_id, task, prompt_id, is_choosing" %}

credits as (
    select
        {{ pair }},
        case
            when kind = 'both_orders' then {{ vote_credit("lead", "votes") }}
            else (votes + lead) / 2 / if(is_pointwise, 2, slots)
        end as y,
        false as is_handed_over
    from members
    inner join votes using (dataset, scope, judge)
    where kind in ('one_call', 'both_orders')

    union all

    select {{ pair }}, avg(scaling.credit) as y, false as is_handed_over
    from members
    inner join votes using (dataset, scope, judge)
    inner join scaling using (dataset, task, prompt_id, pair_id, judge, k)
    where kind = 'majority'
    group by {{ pair }}, pair_id

    union all

    -- A juror has one vote, and abstains when its two orders disagree.
    select {{ pair }}, {{ vote_credit("sum(sign(lead))", "sum(votes)") }} as y, false as is_handed_over
    from members
    inner join votes using (dataset, scope, judge)
    where kind = 'jury'
    group by {{ pair }}, pair_id

    union all

    select
        {{ pair }},
        if(
            max(abs(lead)) filter (where seat = 1) = 2,
            max({{ vote_credit("lead", "votes") }}) filter (where seat = 1),
            max({{ vote_credit("lead", "votes") }}) filter (where seat = 2)
        ) as y,
        max(abs(lead)) filter (where seat = 1) < 2 as is_handed_over
    from members
    inner join votes using (dataset, scope, judge)
    where kind = 'cascade'
    group by {{ pair }}, pair_id
),

counted as materialized (
    select *, 1 as n from credits
),

shares as (
    {{ clustered_share("counted", ["strategy_id", "is_choosing", "task"]) }}
),

halves as (
    select
        strategy_id,
        is_choosing,
        {{ mean_over_tasks() }}
    from shares
    group by all
),

handovers as (
    select strategy_id, is_choosing, avg(cast(is_handed_over as double)) as handover_rate from counted group by all
)

select * from halves
inner join handovers using (strategy_id, is_choosing)
