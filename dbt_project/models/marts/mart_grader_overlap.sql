{{ config(tags="needs_scores") }}

with grades as (
    select dataset, criterion, response_id, judge, judge_passes from {{ ref("fct_grades") }}
    where not is_labelled
)

select
    dataset,
    criterion,
    a.judge as judge_a,
    b.judge as judge_b,
    count(*) as responses,
    {{ count_where("a.judge_passes is distinct from b.judge_passes") }} as disputed,
    1 - disputed / responses as agreement
from grades as a
inner join grades as b using (dataset, criterion, response_id)
where a.judge < b.judge
group by dataset, criterion, a.judge, b.judge
