{{ config(tags="needs_scores") }}

select
    dataset,
    criterion,
    judge,
    count(*) as responses,
    {{ count_where("not is_labelled") }} as unlabelled,
    {{ steady("avg(cast(judge_passes as double))") }} as pass_rate,
    {{ steady("avg(score)") }} as mean_score,
    max(cut) as cut,
    if(is_covered(count(price_usd) / count(*)), round(1000 * avg(price_usd), 9), null) as cost_per_1000_responses
from {{ ref("fct_grades") }}
group by all
