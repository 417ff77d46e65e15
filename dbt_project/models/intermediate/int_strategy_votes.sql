{{ config(materialized="parquet") }}

with scopes as (
    select * from {{ ref("mart_scopes") }}
    where scope in ('all', 'shared')
),

judges as (
    select * from {{ ref("mart_ranking") }}
    where rank is not null and not is_baseline
),

results as (
    select * from {{ ref("int_scored_pairs") }}
    where label != 'tie'
),

-- Each order's first sample: 1 if right, -1 if wrong, and 0 without a vote.
votes as (
    select
        dataset,
        scope,
        task,
        results.prompt_id,
        results.pair_id,
        judge,
        results.is_pointwise,
        results.slots,
        {% for order in ["forward", "reverse"] %}
            case
                when results.first_{{ order }} = results.label then 1
                when results.first_{{ order }} in ('A', 'B') then -1
                else 0
            end as {{ order }}_vote{{ "," if not loop.last }}
        {% endfor %}
    from results
    inner join scopes using (dataset, task)
    semi join judges using (dataset, scope, judge)
),

-- All strategies are measured on the same pairs: those that every ranked judge attempted.
shared_pairs as (
    select
        dataset,
        scope,
        pair_id,
        md5_number(any_value(prompt_id)) % 2 = 0 as is_choosing,
        -- Every strategy passes over every pair, which is quicker on small integers.
        cast(row_number() over (order by dataset, scope, pair_id) as integer) as pair_key,
        cast(dense_rank() over (order by any_value(prompt_id)) as integer) as prompt_key
    from votes
    inner join (select dataset, scope, count(*) as ranked from judges group by all) using (dataset, scope)
    group by dataset, scope, pair_id
    having count(*) = max(ranked)
)

select
    votes.*,
    shared_pairs.is_choosing,
    shared_pairs.pair_key,
    shared_pairs.prompt_key,
    votes.forward_vote + votes.reverse_vote as lead,
    abs(votes.forward_vote) + abs(votes.reverse_vote) as votes
from votes
inner join shared_pairs using (dataset, scope, pair_id)
