{{ config(tags="needs_scores", materialized="view") }}

select * exclude (low, high, is_held_out, version_key, is_current)
from {{ ref("int_grades") }}
where is_current
