with judgments as (
    select * from {{ ref("fct_judgments") }}
    where is_current and criterion = 'overall' and status = 'ok'
),

usable_in_both_orders as (
    select
        dataset,
        task,
        judge,
        prompt_id,
        pair_id,
        {{ count_where("displayed_verdict = 'A'") }} as picked_first,
        {{ count_where("displayed_verdict != 'tie'") }} as picked_a_side,
        min(verdict) = max(verdict) as is_consistent
    from judgments
    group by dataset, task, judge, prompt_id, pair_id, sample
    having count(*) = 2
),

per_pair as materialized (
    select
        dataset,
        task,
        judge,
        prompt_id,
        sum(picked_first) as y,
        sum(picked_a_side) as n,
        {{ count_where("is_consistent") }} as consistent,
        count(*) as samples
    from usable_in_both_orders
    group by dataset, task, judge, prompt_id, pair_id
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
