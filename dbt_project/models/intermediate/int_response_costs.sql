select
    used.* exclude (call_id),
    if(count(calls.cost_usd) = count(*), sum(calls.cost_usd), null) as price_usd,
    sum(calls.latency_s) as latency_s,
    bool_or(calls.input_truncated) as input_truncated
from (select distinct dataset, response_id, judge, judge_version, sample, call_id from {{ ref("fct_scores") }}) as used
inner join {{ ref("stg_calls") }} as calls using (call_id)
group by all
