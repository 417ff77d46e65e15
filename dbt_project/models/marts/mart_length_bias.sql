with pairs as (
    select * from {{ ref("fct_pairs") }}
    where label in ('A', 'B') and characters_a != characters_b
),

results as (
    select
        scored.*,
        (pairs.characters_a > pairs.characters_b) = (pairs.label = 'A') as in_first
    from {{ ref("int_scored_pairs") }} as scored
    inner join pairs using (dataset, pair_id)
),

gaps as (
    {{ clustered_gap("results", ["dataset", "task", "judge"]) }}
)

select
    dataset,
    task,
    judge,
    first_pairs as longer_preferred_pairs,
    second_pairs as shorter_preferred_pairs,
    first_accuracy as longer_preferred_accuracy,
    second_accuracy as shorter_preferred_accuracy,
    gap,
    ci_low,
    ci_high
from gaps
