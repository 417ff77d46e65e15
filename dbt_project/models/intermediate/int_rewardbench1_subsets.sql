with results as (
    select * from {{ ref("fct_pair_results") }}
    where is_current and is_scored and slots > 0
),

prompts as (
    select * from {{ ref("fct_prompts") }}
    where benchmark = 'rewardbench'
),

pairs as (
    select * from {{ ref("fct_pairs") }}
),

judges as (
    select * from {{ ref("dim_judges") }}
),

-- A reward model earns nothing for equal scores. A generative judge earns 0.5 whenever it picks neither side.
credited as (
    select
        dataset,
        judge,
        pairs.source as subset,
        results.correct + if(
            results.is_pointwise and not judges.is_prompted, 0, (results.slots - results.for_a - results.for_b) / 2
        ) as credit,
        results.slots
    from results
    semi join prompts using (dataset, prompt_id)
    inner join pairs using (dataset, pair_id)
    inner join judges using (judge, judge_version)
)

select
    dataset,
    judge,
    subset,
    avg(credit / slots) as value,
    count(*) as items
from credited
group by all
