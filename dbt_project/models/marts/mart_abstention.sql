with levels as (
    select dataset, judge, percent, sum(is_right) as y, count(*) as n
    from {{ ref("int_confidences") }}
    group by all
),

attempts as (
    select dataset, judge, sum(attempts) as attempts
    from {{ ref("int_scored_pairs") }}
    group by all
)

select
    dataset,
    judge,
    levels.percent / 100 as min_confidence,
    cast(sum(levels.n) over at_least as bigint) as verdicts,
    sum(levels.n) over at_least / attempts.attempts as coverage,
    sum(levels.y) over at_least / sum(levels.n) over at_least as accuracy
from levels
inner join attempts using (dataset, judge)
window at_least as (partition by dataset, judge order by levels.percent desc)
