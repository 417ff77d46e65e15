{{ config(tags="needs_sums") }}

with scores as (
    select dataset, response_id, judge, judge_version, is_current, avg(score) as score
    from {{ ref("fct_response_scores") }}
    where status = 'ok'
    group by all
),

-- A trainer compares the responses of one prompt at one step.
pools as (
    select dataset, response_id, prompt_id, if(generators.last_step is null, null, generator) as steps
    from {{ ref("fct_responses") }}
    left join {{ ref("dim_generators") }} as generators using (dataset, generator)
),

centred as (
    select
        sums.dataset,
        sums.judge,
        members.member,
        members.weight,
        sums.score - avg(sums.score) over pool as whole,
        members.weight * (own.score - avg(own.score) over pool) as part
    from scores as sums
    inner join {{ ref("int_sum_members") }} as members using (judge, judge_version)
    inner join pools using (dataset, response_id)
    inner join scores as own
        on
            (own.dataset, own.response_id) = (sums.dataset, sums.response_id)
            and (own.judge, own.judge_version) = (members.member, members.member_version)
    where sums.is_current
    window pool as (partition by sums.dataset, sums.judge, members.member, pools.prompt_id, pools.steps)
)

select
    dataset,
    judge,
    member,
    weight,
    round(sum(part * whole) / sum(whole * whole), 9) as influence
from centred
group by all
having sum(whole * whole) > 1e-18
