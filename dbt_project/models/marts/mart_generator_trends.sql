{{ config(tags="needs_generators") }}

with trends as (
    select
        *,
        count(p_value) over (partition by dataset, measure, method, judge) as tests
    from {{ ref("int_generator_estimates") }}
    where measure in ('pass trend', 'score trend')
)

select
    dataset, task, replace(measure, ' trend', '') as measure, criterion, method, judge,
    round(value, 8) as change,
    round(ci_low, 8) as ci_low,
    round(ci_high, 8) as ci_high,
    p_value,
    coalesce(p_value * tests < 0.05, false) as is_clear
from trends
