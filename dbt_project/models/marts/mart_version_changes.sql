with versions as (
    select * from {{ ref("dim_dataset_judges") }}
),

decisions as (
    select * from {{ ref("mart_decisions") }}
),

leads as (
    select
        * exclude (judge_a, judge_b, difference, ci_low, ci_high),
        unnest([judge_a, judge_b]) as judge,
        unnest([judge_b, judge_a]) as rival,
        unnest([difference, 0 - difference]) as lead,
        unnest([ci_low, 0 - ci_high]) as lead_at_least,
        unnest([ci_high, 0 - ci_low]) as lead_at_most
    from {{ ref("mart_comparison_by_basis") }}
),

attempted as (
    select dataset, judge, judge_version, {{ count_where("is_scored and slots > 0") }} as pairs
    from {{ ref("fct_pair_results") }}
    semi join (select * from versions where not is_current) using (dataset, judge)
    group by all
),

earlier as (
    select
        dataset,
        judge,
        versions.display_name as rival,
        versions.versions_ago,
        count(*) over (partition by dataset, judge) as earlier_versions,
        coalesce(attempted.pairs, 0) as pairs_before
    from versions
    left join attempted using (dataset, judge, judge_version)
    where versions.has_worked and not versions.is_current
),

current_versions as (
    select dataset, judge, coalesce(attempted.pairs, 0) as pairs_now
    from versions
    left join attempted using (dataset, judge, judge_version)
    where versions.is_current
)

select
    dataset,
    scope,
    basis,
    judge,
    rival as earlier_version,
    earlier.versions_ago,
    current_versions.pairs_now,
    earlier.pairs_before,
    not is_covered(current_versions.pairs_now / greatest(earlier.pairs_before, 1)) and earlier.pairs_before > 0
        as covers_less,
    coalesce(leads.pairs, 0) as shared_pairs,
    leads.lead as change,
    leads.lead_at_least as ci_low,
    leads.lead_at_most as ci_high,
    coalesce(leads.lead < 0 and leads.p_value * earlier.earlier_versions < 0.05, false) as was_better
from earlier
inner join current_versions using (dataset, judge)
inner join decisions using (dataset)
left join leads using (dataset, scope, basis, judge, rival)
