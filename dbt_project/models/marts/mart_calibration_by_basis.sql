{{ config(tags="needs_confidences") }}

{% set keys = "version_key, is_decisive, tenth" %}

with per_pair as (
    select
        version_key,
        is_decisive,
        least(percent // 10, 9) as tenth,
        cluster_key,
        sum(confidence) as confidence,
        sum(credit) as y,
        count(*) as n
    from {{ ref("int_confidences") }}
    group by {{ keys }}, cluster_key, pair_key
),

per_prompt as materialized (
    select {{ keys }}, sum(confidence) as confidence, sum(y) as y, sum(n) as n, count(*) as pairs
    from per_pair
    group by {{ keys }}, cluster_key
),

shares as materialized (
    select *, {{ share_of_sums() }} as share from ({{ prompt_sums("per_prompt", keys) }})
),

stated as (
    select {{ keys }}, {{ steady("sum(confidence) / sum(n)") }} as confidence from per_prompt group by all
)

select
    dataset,
    bases.basis,
    versions.judge,
    tenth / 10 as confidence_from,
    stated.confidence,
    cast(n as bigint) as verdicts,
    share.value as accuracy,
    share.low as ci_low,
    share.high as ci_high
from shares
inner join stated using ({{ keys }})
inner join {{ ref("int_versions") }} as versions using (version_key)
inner join {{ ref("int_bases") }} as bases using (dataset)
where is_decisive = (bases.measured_as = 'decisive')
