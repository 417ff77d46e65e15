{{ config(tags="needs_scores", materialized="parquet") }}

with scores as (
    select * from {{ source("lake", "scores") }}
),

responses as (
    select * from {{ ref("fct_responses") }}
),

judges as (
    select * from {{ ref("dim_dataset_judges") }}
)

select
    dataset,
    response_id,
    responses.prompt_id,
    responses.task,
    judge,
    judge_version,
    judges.is_current,
    scores.criterion,
    scores.step,
    scores.step_count,
    scores.sample,
    scores.status,
    scores.score,
    scores.origin,
    scores.call_id
from scores
inner join responses using (dataset, response_id)
inner join judges using (dataset, judge, judge_version)
