with slices as (
    {% for dimension in ["source", "category", "generators", "preference_strength"] %}
        select dataset, pair_id, '{{ dimension }}' as dimension, {{ dimension }} as slice
        from {{ ref("fct_pairs") }}
        where {{ dimension }} is not null
        {{ "union all" if not loop.last }}
    {% endfor %}
),

results as (
    select * from {{ ref("int_scored_pairs") }}
    inner join slices using (dataset, pair_id)
),

shares as (
    {{ clustered_share("results", ["dataset", "task", "judge", "dimension", "slice"]) }}
),

bounded as (
    {{ with_wilson_interval("shares") }}
)

select
    dataset,
    task,
    judge,
    dimension,
    slice,
    pairs,
    share as accuracy,
    ci_low,
    ci_high
from bounded
