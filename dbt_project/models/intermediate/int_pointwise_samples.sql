with pairs as (
    select * from {{ ref("fct_pairs") }}
),

-- Where one name has both verdicts and scores, its verdicts count.
scores as (
    select * from {{ ref("fct_response_scores") }}
    anti join (
        select distinct dataset, judge, judge_version from {{ ref("fct_judgments") }}
        where criterion = 'overall'
    ) using (dataset, judge, judge_version)
)

select
    pairs.dataset,
    pairs.pair_id,
    a.judge,
    a.judge_version,
    a.sample,
    case
        when 'unsupported' in (a.status, b.status) then 'unsupported'
        when 'error' in (a.status, b.status) then 'error'
        when a.status != 'ok' then a.status
        else b.status
    end as status,
    case when a.score > b.score then 'A' when a.score < b.score then 'B' when a.score = b.score then 'tie' end
        as verdict,
    a.score as score_a,
    b.score as score_b,
    a.price_usd + b.price_usd as price_usd,
    (a.latency_s + b.latency_s) / 2 as latency_s,
    a.input_truncated or b.input_truncated as input_truncated
from pairs
inner join scores as a on pairs.dataset = a.dataset and pairs.response_a_id = a.response_id
inner join scores as b
    on
        pairs.dataset = b.dataset and pairs.response_b_id = b.response_id
        and a.judge = b.judge and a.judge_version = b.judge_version and a.sample = b.sample
