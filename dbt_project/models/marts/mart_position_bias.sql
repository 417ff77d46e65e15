{% set keys = "dataset, task, judge" %}

-- y is how far the first place is ahead of a half. A verdict that survives the swap adds nothing to it.
with per_prompt as materialized (
    select
        {{ keys }},
        sum(picked_first - picked_a_side / 2) as y,
        sum(picked_a_side) as n,
        count(*) as pairs,
        {{ count_where("flipped_samples > 0") }} as flipped_pairs,
        sum(flipped_samples) as flipped_samples,
        sum(samples) as samples
    from {{ ref("fct_order_flips") }}
    group by {{ keys }}, prompt_id
),

flips as (
    select
        {{ keys }},
        {{ total("pairs") }} as pairs,
        sum(samples - flipped_samples) / sum(samples) as consistency,
        {{ total("flipped_pairs") }} as flipped_pairs
    from per_prompt
    group by all
),

leanings as materialized (
    select {{ keys }}, y / n as leaning, {{ gap_of_sums(0.5) }} as test from ({{ prompt_sums("per_prompt", keys) }})
),

-- Each judge's tasks are one family of tests.
adjusted as (
    select dataset, judge, unnest(list(task order by task)) as task,
        unnest(holm(list(test.p_value order by task))) as p_adjusted
    from leanings
    group by dataset, judge
)

select
    {{ keys }},
    flips.pairs,
    {{ steady("0.5 + leaning") }} as first_rate,
    round(0.5 + test.low, 10) as ci_low,
    round(0.5 + test.high, 10) as ci_high,
    flips.consistency,
    flips.flipped_pairs,
    p_adjusted,
    coalesce(p_adjusted < 0.05, false) as is_clear
from flips
left join leanings using ({{ keys }})
left join adjusted using ({{ keys }})
