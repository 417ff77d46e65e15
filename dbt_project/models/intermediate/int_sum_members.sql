{{ config(materialized="view") }}

with sums as (
    select
        judge,
        judge_version,
        cast(json_extract(settings, '$.members') as map (varchar, double)) as weights,
        cast(json_extract(settings, '$.member_versions') as map (varchar, varchar)) as versions
    from {{ ref("dim_judges") }}
    where kind = 'sum'
)

select judge, judge_version, member, weights[member] as weight, versions[member] as member_version
from (select *, unnest(map_keys(weights)) as member from sums)
