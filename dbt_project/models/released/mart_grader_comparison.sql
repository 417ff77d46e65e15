{{ config(tags="needs_scores") }}

with judges as (
    select distinct dataset, judge from {{ ref("dim_dataset_judges") }}
)

select dataset, task, criterion, judge_a, judge_b, responses, kappa_a, kappa_b, difference, ci_low, ci_high, p_value,
    p_adjusted, is_clear
from ({{ by_task(ref("mart_grader_gaps")) }})
semi join (select dataset, judge as judge_a from judges) using (dataset, judge_a)
semi join (select dataset, judge as judge_b from judges) using (dataset, judge_b)
