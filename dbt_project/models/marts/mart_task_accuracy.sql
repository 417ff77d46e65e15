with results as (
    {{ with_wilson_interval(ref("int_task_results")) }}
)

select
    dataset,
    task,
    judge,
    if(
        {{ is_ranked("coverage") }},
        rank() over (partition by dataset, task, {{ is_ranked("coverage") }} order by share desc),
        null
    ) as rank,
    pairs,
    coverage,
    {{ steady("answer_rate") }} as answer_rate,
    share as accuracy,
    ci_low,
    ci_high,
    right_entries / nullif(entries, 0) as accuracy_mmrb2,
    {{ steady("tie_rate") }} as tie_rate,
    {{ steady("accuracy_half_ties") }} as accuracy_half_ties,
    unsupported,
    errors,
    own_labels,
    coalesce(truncated_inputs, 0) as truncated_inputs
from results
