{{ config(materialized="parquet") }}

with judgments as (
    select * from {{ ref("fct_judgments") }}
    where criterion = 'overall'
),

calls as (
    select * from {{ ref("stg_calls") }}
),

pointwise as (
    select * from {{ ref("int_pointwise_samples") }}
),

samples as (
    select
        judgments.dataset,
        judgments.pair_id,
        judgments.judge,
        judgments.judge_version,
        judgments.shown_order,
        judgments.sample,
        judgments.status,
        judgments.verdict,
        -- MMRB2's rule takes an imported slot's first entry, whatever it is, and our own first usable one.
        judgments.origin != 'call' or judgments.status = 'ok' as is_entry,
        coalesce(judgments.given_verdict, judgments.verdict) as entry,
        calls.cost_usd as price_usd,
        calls.latency_s,
        calls.input_truncated
    from judgments
    left join calls using (call_id)

    union all by name

    select
        * exclude (score_a, score_b),
        'none' as shown_order,
        status = 'ok' as is_entry,
        verdict as entry
    from pointwise
)

select
    dataset,
    pair_id,
    judge,
    judge_version,
    shown_order,
    {{ count_where(is_attempt()) }} as attempts,
    {{ count_where("verdict = 'A'") }} as votes_a,
    {{ count_where("verdict = 'B'") }} as votes_b,
    {{ count_where("verdict = 'tie'") }} as votes_tie,
    {{ count_where("status = 'unsupported'") }} as unsupported,
    {{ count_where("status = 'error'") }} as errors,
    arg_min_null(verdict, sample) filter (where {{ is_attempt() }}) as first_verdict,
    arg_min_null(entry, sample) filter (where is_entry) as first_entry,
    avg(price_usd) filter (where {{ is_attempt() }}) as price_usd,
    avg(latency_s) filter (where {{ is_attempt() }}) as latency_s,
    coalesce(bool_or(input_truncated), false) as input_truncated
from samples
group by all
