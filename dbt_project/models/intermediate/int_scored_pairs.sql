{{ config(materialized="view") }}

with results as (
    select * from {{ ref("fct_pair_results") }}
)

select
    *,
    correct as y,
    slots as n
from results
where is_current and is_scored and slots > 0
