{{ config(tags="needs_choices") }}

with choices as (
    select * from {{ source("lake", "choices") }}
),

prompts as (
    select * from {{ ref("fct_prompts") }}
),

judges as (
    select * from {{ ref("dim_dataset_judges") }}
)

select
    dataset,
    prompt_id,
    prompts.task,
    judge,
    judge_version,
    judges.is_current,
    choices.sample,
    choices.status,
    choices.shown,
    choices.picked_id,
    choices.given_credit,
    choices.call_id
from choices
inner join prompts using (dataset, prompt_id)
inner join judges using (dataset, judge, judge_version)
