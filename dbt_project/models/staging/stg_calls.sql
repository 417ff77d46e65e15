{{ config(materialized="parquet") }}

with calls as (
    select * from {{ source("lake", "calls") }}
)

select
    call_id,
    dataset,
    judge,
    judge_version,
    outcome,
    input_tokens,
    output_tokens,
    cost_usd,
    latency_s,
    coalesce(input_truncated, false) as input_truncated,
    coalesce(len(conversions) > 0, false) as images_converted
from calls
