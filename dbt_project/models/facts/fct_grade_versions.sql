{{ config(tags="needs_scores", materialized="view") }}

select dataset, response_id, criterion, judge, judge_version, judge_passes, cell, is_held_out
from {{ ref("int_grades") }}
