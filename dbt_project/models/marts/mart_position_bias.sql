with judgments as (
    select * from {{ ref("fct_judgments") }}
    where is_current and criterion = 'overall' and status = 'ok'
),

pairs as (
    select * from {{ ref("fct_pairs") }}
),

usable_in_both_orders as (
    select
        dataset,
        judge,
        pair_id,
        {{ count_where("displayed_verdict = 'A'") }} as picked_first,
        {{ count_where("displayed_verdict != 'tie'") }} as picked_a_side
    from judgments
    group by dataset, judge, pair_id, sample
    having count(*) = 2
),

-- The outcome is the same in both orders if both are ties, or if first was picked once and second once.
counted as (
    select
        dataset,
        judge,
        pair_id,
        {{ total("picked_first") }} as y,
        {{ total("picked_a_side") }} as n,
        {{ count_where("picked_a_side = 0 or (picked_a_side = 2 and picked_first = 1)") }} as consistent,
        count(*) as samples
    from usable_in_both_orders
    group by dataset, judge, pair_id
),

per_pair as materialized (
    select counted.*, pairs.task, pairs.prompt_id
    from counted
    inner join pairs using (dataset, pair_id)
),

shares as (
    {{ clustered_share("per_pair", ["dataset", "task", "judge"]) }}
),

first_rates as (
    {{ with_wilson_interval("shares") }}
),

consistencies as (
    select dataset, task, judge, count(*) as pairs, sum(consistent) / sum(samples) as consistency
    from per_pair
    group by all
)

select
    dataset,
    task,
    judge,
    consistencies.pairs,
    first_rates.share as first_rate,
    first_rates.ci_low,
    first_rates.ci_high,
    consistencies.consistency
from consistencies
left join first_rates using (dataset, task, judge)
