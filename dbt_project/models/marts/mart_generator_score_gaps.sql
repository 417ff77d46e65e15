{{ config(tags="needs_generators") }}

select
    dataset, task, 'score' as measure, criterion, method, judge,
    generator as generator_a,
    rival as generator_b,
    round(value, 8) as gap,
    round(ci_low, 8) as ci_low,
    round(ci_high, 8) as ci_high,
    p_value
from {{ ref("int_generator_estimates") }}
where rival is not null and measure = 'score'
