{{ config(tags="needs_generators") }}

select
    dataset, task, method, judge, generator,
    round(value, 6) as strength,
    round(ci_low, 6) as ci_low,
    round(ci_high, 6) as ci_high,
    rank_best,
    rank_worst,
    round(standard_error, 6) as standard_error,
    group_name,
    problem,
    {{ correction_columns() }}
from {{ ref("int_generator_estimates") }}
where rival is null and measure = 'strength'
