{{ config(tags="needs_scores") }}

with current_versions as (
    select * from {{ ref("mart_grader_standings") }}
    where is_current and criterion is not null
)

select
    dataset,
    task,
    criterion,
    judge,
    true_pass,
    false_fail,
    false_pass,
    true_fail,
    {% for name in ["true_pass_rate", "true_fail_rate", "precision", "judge_pass_rate", "human_pass_rate", "kappa"] %}
        "{{ name }}",
        {{ name }}_low,
        {{ name }}_high,
    {% endfor %}
    graded_kappa,
    auc,
    cut,
    cut_origin,
    responses,
    unusable,
    has_rare_class,
    rank,
    is_pick,
    is_tied,
    set_aside,
    judge_version,
    cost_per_1000_responses
from ({{ by_task("current_versions") }})
