with draws as (
    select
        *,
        coalesce(pair_id, response_id) as item_id,
        unnest(judges) as judge,
        unnest(judge_versions) as judge_version
    from {{ ref("int_draws") }}
    where not is_random and is_latest and is_complete
),

-- Where raters split, neither judge is right.
rightness as (
    select
        dataset,
        true as is_of_pairs,
        pair_id as item_id,
        pairs.cluster_id,
        judge,
        judge_version,
        case coalesce(pairs.label, pairs.disputed_label)
            when 'A' then for_a
            when 'B' then for_b
            when 'tie' then for_tie
        end / nullif(slots, 0) as is_right
    from {{ ref("fct_pair_results") }}
    inner join {{ ref("fct_pairs") }} as pairs using (dataset, pair_id)
    union all
    select
        dataset,
        false as is_of_pairs,
        response_id as item_id,
        cluster_id,
        judge,
        judge_version,
        avg(if(human is null, null, cast(coalesce(judge_passes = human_passes, false) as double))) as is_right
    from {{ ref("int_grades") }}
    group by all
)

select
    dataset,
    draws.draw,
    versions.display_name as judge,
    item_id,
    rightness.cluster_id,
    draws.is_disputed,
    draws.is_drawn and draws.is_answered as is_labelled,
    coalesce(rightness.is_right, 0) as credit
from draws
inner join rightness using (dataset, is_of_pairs, item_id, judge, judge_version)
inner join {{ ref("dim_dataset_judges") }} as versions using (dataset, judge, judge_version)
