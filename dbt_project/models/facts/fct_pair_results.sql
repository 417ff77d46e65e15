{{ config(materialized="parquet") }}

select
    pairs.dataset,
    pairs.pair_id,
    pairs.prompt_id,
    pairs.task,
    versions.judge,
    versions.judge_version,
    versions.is_current,
    is_pointwise,
    pairs.label,
    is_scored,
    slots,
    correct,
    for_a,
    for_b,
    for_tie,
    forward_verdict,
    reverse_verdict,
    first_forward,
    first_reverse,
    forward_entry,
    reverse_entry,
    cast(forward_attempts + reverse_attempts as bigint) as attempts,
    attempts - forward_votes_a - forward_votes_b - forward_votes_tie
    - reverse_votes_a - reverse_votes_b - reverse_votes_tie as unusable,
    unsupported,
    errors,
    price_usd,
    latency_s,
    input_truncated,
    cast(orders_asked as bigint) as orders_asked,
    has_forward,
    has_reverse,
    is_example
from {{ ref("int_outcomes") }}
inner join {{ ref("int_pairs") }} as pairs using (pair_key)
inner join {{ ref("int_versions") }} as versions using (version_key)
