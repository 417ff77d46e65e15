with calls as (
    select * from {{ source("lake", "priced_calls") }}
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
    may_be_billed,
    latency_s,
    served_model,
    run,
    is_batch,
    coalesce(input_truncated, false) as input_truncated,
    coalesce(len(conversions) > 0, false) as images_converted
from calls
