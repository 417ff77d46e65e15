{{ config(tags="needs_generators") }}

select
    dataset, task, measure, criterion, method, judge, generator,
    value as rate,
    ci_low,
    ci_high,
    rank_best,
    rank_worst,
    items,
    {{ correction_columns() }}
from {{ ref("int_generator_estimates") }}
where rival is null and measure in ('win', 'pass')
