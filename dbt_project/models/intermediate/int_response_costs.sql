with of_calls as (
    select
        used.* exclude (call_id),
        if(count(calls.cost_usd) = count(*), sum(calls.cost_usd), null) as price_usd,
        sum(calls.latency_s) as latency_s,
        bool_or(calls.input_truncated) as input_truncated
    from (
        select distinct dataset, response_id, judge, judge_version, sample, call_id from {{ ref("fct_scores") }}
    ) as used
    inner join {{ ref("stg_calls") }} as calls using (call_id)
    group by all
),

members as (
    select *, count(*) over (partition by judge, judge_version) as members from {{ ref("int_sum_members") }}
)

select * from of_calls
union all
-- A weighted sum costs what its members do.
select
    of_calls.dataset,
    of_calls.response_id,
    members.judge,
    members.judge_version,
    0 as sample,
    if(count(of_calls.price_usd) = count(*), sum(of_calls.price_usd), null) as price_usd,
    max(of_calls.latency_s) as latency_s,
    bool_or(of_calls.input_truncated) as input_truncated
from members
inner join of_calls on members.member = of_calls.judge and members.member_version = of_calls.judge_version
group by all
having count(distinct members.member) = max(members.members)
