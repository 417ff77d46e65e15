{{ config(materialized="parquet") }}

with pairs as (
    select * from {{ ref("int_pairs") }}
),

versions as (
    select * from {{ ref("int_versions") }}
    where is_current
),

usable_in_both_orders as (
    select
        pairs.pair_key,
        versions.version_key,
        {{ count_where("displayed_verdict = 'A'") }} as picked_first,
        {{ count_where("displayed_verdict != 'tie'") }} as picked_a_side
    from {{ ref("fct_judgments") }}
    inner join pairs using (dataset, pair_id)
    inner join versions using (dataset, judge, judge_version)
    where criterion = 'overall' and status = 'ok'
    group by pairs.pair_key, versions.version_key, sample
    having count(*) = 2
),

-- The outcome is the same in both orders if both are ties, or if first was picked once and second once.
counted as (
    select
        pair_key,
        version_key,
        count(*) as samples,
        {{ count_where("not (picked_a_side = 0 or (picked_a_side = 2 and picked_first = 1))") }} as flipped_samples,
        {{ total("picked_first") }} as picked_first,
        {{ total("picked_a_side") }} as picked_a_side
    from usable_in_both_orders
    group by all
)

select
    pairs.dataset, pairs.pair_id, pairs.prompt_id, pairs.task, versions.judge,
    counted.* exclude (pair_key, version_key)
from counted
inner join pairs using (pair_key)
inner join versions using (version_key)
