with standings as (
    select
        dataset,
        scope,
        basis,
        max(judge) filter (where is_pick) as pick,
        max(no_pick_reason) as no_pick_reason,
        max(judge) filter (where is_leader) as leader,
        max(judge) filter (where is_unbeaten_baseline) as unbeaten_baseline
    from {{ ref("mart_standings") }}
    group by all
),

labels as (
    select dataset, avg(cast(is_tie as double)) as tie_share from {{ ref("int_items") }} group by all
)

select
    standings.*,
    contenders,
    chance,
    chance_is_a_coin,
    tasks,
    small_tasks,
    pairs,
    all_pairs,
    prompts,
    tie_share,
    is_default_scope,
    is_default
from standings
inner join {{ ref("int_scopes") }} using (dataset, scope, basis)
inner join labels using (dataset)
