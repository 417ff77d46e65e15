with per_prompt as (
    select task, version_key, k, sum(credit) as y, count(*) as n, sum(share_of_pair) as pairs
    from {{ ref("int_scaling_credits") }}
    where not is_tie
    group by task, version_key, k, cluster_key
),

shares as materialized (
    select *, {{ share_of_sums() }} as share from ({{ prompt_sums("per_prompt", "task, version_key, k") }})
)

select
    versions.dataset,
    task,
    versions.judge,
    k,
    pairs,
    cast(n as bigint) as slots,
    share.value as accuracy,
    share.low as ci_low,
    share.high as ci_high
from shares
inner join {{ ref("int_versions") }} as versions using (version_key)
