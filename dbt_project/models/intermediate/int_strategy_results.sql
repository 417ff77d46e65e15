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
        unnest(judges) as judge
    from strategies
),

{% set pair = "strategy_id, votes.task, votes.prompt_key, votes.is_choosing" %}

majorities as (
    select scaling.dataset, scaling.pair_id, scaling.judge, scaling.k, avg(scaling.credit) as y
    from scaling
    where scaling.k in (select strategies.k from strategies where strategies.kind = 'majority')
    group by all
),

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

    select {{ pair }}, majorities.y, false as is_handed_over
    from members
    inner join votes using (dataset, scope, judge)
    inner join majorities using (dataset, pair_id, judge, k)
    where kind = 'majority'

    union all

    -- A juror has one vote, and abstains when its two orders disagree.
    select {{ pair }}, {{ vote_credit("sum(sign(lead))", "max(votes)") }} as y, false as is_handed_over
    from members
    inner join votes using (dataset, scope, judge)
    where kind = 'jury'
    group by {{ pair }}, pair_key

    union all

    select
        {{ pair }},
        if(abs(votes.lead) = 2, cast(votes.lead > 0 as double), {{ vote_credit("strong.lead", "strong.votes") }}) as y,
        abs(votes.lead) < 2 as is_handed_over
    from strategies
    inner join votes
        on
            strategies.dataset = votes.dataset and strategies.scope = votes.scope
            and list_extract(strategies.judges, 1) = votes.judge
    inner join votes as strong on votes.pair_key = strong.pair_key and list_extract(strategies.judges, 2) = strong.judge
    where strategies.kind = 'cascade'
),

counted as materialized (
    select *, prompt_key as prompt_id, 1 as n from credits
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
