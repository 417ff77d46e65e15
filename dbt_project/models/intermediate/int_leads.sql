{{ config(materialized="view") }}

with comparisons as (
    select * from {{ ref("mart_comparison_by_basis") }}
),

both_ways as (
    select
        * exclude (judge_a, judge_b, difference, ci_low, ci_high),
        unnest([judge_a, judge_b]) as judge,
        unnest([judge_b, judge_a]) as rival,
        unnest([difference, 0 - difference]) as lead,
        unnest([ci_low, 0 - ci_high]) as lead_at_least,
        unnest([ci_high, 0 - ci_low]) as lead_at_most
    from comparisons
)

select * from both_ways
