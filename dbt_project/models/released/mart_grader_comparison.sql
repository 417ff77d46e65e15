{{ config(tags="needs_scores") }}

with judges as (
    select distinct dataset, judge from {{ ref("dim_dataset_judges") }}
),

by_criterion as (
    select * from {{ ref("mart_grader_gaps") }}
    where criterion is not null
)

select dataset, task, criterion, judge_a, judge_b, responses, kappa_a, kappa_b, difference, ci_low, ci_high, p_value,
    p_adjusted, is_clear
from ({{ by_task("by_criterion") }})
semi join (select dataset, judge as judge_a from judges) using (dataset, judge_a)
semi join (select dataset, judge as judge_b from judges) using (dataset, judge_b)
