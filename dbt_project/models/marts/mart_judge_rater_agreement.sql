{{ config(tags="needs_human_ratings") }}

with votes as (
    select
        dataset,
        pair_id,
        {{ count_where("vote = 'A'") }} as votes_a,
        {{ count_where("vote = 'B'") }} as votes_b,
        votes_a + votes_b as raters
    from {{ ref("fct_human_ratings") }}
    where vote is not null and criterion = 'overall'
    group by dataset, pair_id
    having raters > 1
),

results as (
    select * from {{ ref("fct_pair_results") }}
    where is_current and slots > 0
),

-- Each rater in turn is set against the others. The judge takes that rater's place, against the same others.
per_prompt as materialized (
    select
        dataset,
        task,
        judge,
        count(*) as pairs,
        sum(raters * (raters - 1)) as n,
        sum(votes_a * (votes_a - 1) + votes_b * (votes_b - 1)) as by_rater,
        sum((raters - 1) * (votes_a * (for_a + for_tie / 2) + votes_b * (for_b + for_tie / 2)) / slots) - by_rater as y
    from results
    inner join votes using (dataset, pair_id)
    group by dataset, task, judge, prompt_id
),

tested as materialized (
    select *, {{ gap_of_sums(1) }} as test from ({{ prompt_sums("per_prompt", "dataset, task, judge") }})
)

select
    dataset,
    task,
    judge,
    pairs,
    {{ steady("(by_rater + y) / n") }} as judge_agreement,
    {{ steady("by_rater / n") }} as rater_agreement,
    {{ steady("y / n") }} as difference,
    test.low as ci_low,
    test.high as ci_high
from tested
inner join (select dataset, task, judge, sum(by_rater) as by_rater from per_prompt group by all)
    using (dataset, task, judge)
