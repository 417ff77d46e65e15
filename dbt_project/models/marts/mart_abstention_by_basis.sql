{{ config(tags="needs_confidences") }}

with levels as (
    select version_key, is_decisive, percent, sum(cast(credit as double)) as y, count(*) as n
    from {{ ref("int_confidences") }}
    group by all
),

attempts as (
    select
        version_key,
        sum(forward_attempts + reverse_attempts) as on_all,
        sum(if(label = 'tie', 0, forward_attempts + reverse_attempts)) as on_decisive
    from {{ ref("int_outcomes") }}
    where is_scored
    group by all
)

select
    dataset,
    bases.basis,
    versions.judge,
    levels.percent / 100 as min_confidence,
    cast(sum(levels.n) over at_least as bigint) as verdicts,
    sum(levels.n) over at_least / if(is_decisive, attempts.on_decisive, attempts.on_all) as coverage,
    sum(levels.y) over at_least / sum(levels.n) over at_least as accuracy
from levels
inner join attempts using (version_key)
inner join {{ ref("int_versions") }} as versions using (version_key)
inner join {{ ref("int_bases") }} as bases using (dataset)
where is_decisive = (bases.measured_as = 'decisive')
window at_least as (partition by version_key, bases.basis order by levels.percent desc)
