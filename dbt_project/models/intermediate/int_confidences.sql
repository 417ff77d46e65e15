with judgments as (
    select * from {{ ref("fct_judgments") }}
    where is_current and criterion = 'overall' and status = 'ok' and confidence is not null
),

pairs as (
    select * from {{ ref("int_scored_pairs") }}
)

select
    dataset,
    judge,
    pairs.prompt_id,
    pair_id,
    cast(floor(round(100 * judgments.confidence, 6)) as integer) as percent,
    sum(judgments.confidence) as confidence,
    {{ count_where("judgments.verdict = pairs.label") }} as y,
    count(*) as n
from judgments
inner join pairs using (dataset, pair_id, judge)
group by all
