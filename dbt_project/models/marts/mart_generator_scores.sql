{{ config(tags="needs_generators") }}

select
    estimates.dataset, task, estimates.criterion, method, estimates.judge, generator,
    round(low + (high - low) * value, 10) as mean,
    round(least(low + (high - low) * ci_low, low + (high - low) * ci_high), 10) as ci_low,
    round(greatest(low + (high - low) * estimates.ci_low, low + (high - low) * ci_high), 10) as ci_high,
    low as scale_low,
    high as scale_high,
    items,
    {{ correction_columns() }}
from {{ ref("int_generator_estimates") }} as estimates
inner join {{ ref("int_scales") }} as scales
    on
        estimates.dataset = scales.dataset and estimates.criterion = scales.criterion
        and estimates.judge is not distinct from scales.judge
where rival is null and measure = 'score'
