{{ config(materialized="view") }}

with bases as (
    select distinct dataset, measured_as = 'decisive' as is_decisive from {{ ref("int_bases") }}
)

select
    versions.version_key,
    bases.is_decisive,
    pairs.cluster_key,
    pairs.pair_key,
    judgments.confidence,
    -- The nudge keeps 0.29, which is stored as a little less, from falling to 28.
    cast(floor(100 * judgments.confidence + 1e-9) as utinyint) as percent,
    if(verdict = pairs.label, 1, if(bases.is_decisive and verdict = 'tie', 0.5, 0)) as credit
from {{ ref("fct_judgments") }} as judgments
inner join {{ ref("int_pairs") }} as pairs using (dataset, pair_id)
inner join {{ ref("int_versions") }} as versions using (dataset, judge, judge_version)
inner join bases using (dataset)
anti join {{ ref("int_examples") }} using (pair_key, version_key)
where
    versions.is_current and criterion = 'overall' and status = 'ok' and judgments.confidence is not null
    and pairs.label is not null and not (bases.is_decisive and pairs.label = 'tie')
    and {{ is_independent("pairs.labelled_by", "judge") }}
