with pairs as (
    select * from {{ ref("fct_pairs") }}
    where label in ('A', 'B') and (images_a > 0) != (images_b > 0)
),

results as (
    select
        scored.*,
        (pairs.images_a > 0) = (pairs.label = 'A') as in_first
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
    first_pairs as image_preferred_pairs,
    second_pairs as text_preferred_pairs,
    first_accuracy as image_preferred_accuracy,
    second_accuracy as text_preferred_accuracy,
    gap,
    ci_low,
    ci_high
from gaps
