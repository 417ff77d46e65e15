{% set scope = "dataset, scope, basis" %}

with parts as (
    select * from {{ ref("int_scope_parts") }}
),

sizes as (
    select
        {{ scope }},
        subset,
        list(task order by task) as tasks,
        {{ total("labelled_pairs") }} as pairs,
        cast(list_unique(flatten(list(cluster_keys))) as bigint) as prompts,
        avg(tie_pairs / labelled_pairs) as mean_tie_share,
        bool_or(is_small) as has_small_task,
        {{ count_where("not is_small") }} as main_tasks
    from parts
    group by all
),

whole_dataset as (
    select
        dataset,
        basis,
        {{ total("labelled_pairs") }} as all_pairs,
        coalesce(list(task order by task) filter (where is_small), []) as small_tasks
    from parts
    where scope = 'all'
    group by all
),

entrants as (
    select {{ scope }}, {{ count_where("set_aside is null") }} as contenders from {{ ref("int_entrants") }} group by all
),

described as (
    select
        *,
        coalesce(contenders, 0) > 0 and scope != 'working' and not starts_with(scope, 'held_out:') as may_lead,
        -- Editing a judge's prompt cannot flatter it on the held-out prompts.
        scope = 'held_out' and prompts > 1 as is_fair_test,
        if(is_fair_test, max(main_tasks) over (partition by dataset, basis), main_tasks) as reach
    from sizes
    inner join whole_dataset using (dataset, basis)
    left join entrants using ({{ scope }})
),

-- The answer covers as many tasks as any judge can be ranked on, so no judge shrinks the others' comparison.
ordered as (
    select
        *,
        row_number() over (
            partition by dataset, basis
            order by
                contenders is null asc, may_lead desc, has_small_task asc, reach desc, contenders desc,
                is_fair_test desc, pairs desc, scope = 'common' asc, contains(scope, ':') asc, scope asc
        ) = 1 as is_default_scope
    from described
)

select
    ordered.* exclude (mean_tie_share, has_small_task, main_tasks, may_lead, is_fair_test, reach),
    bases.measured_as,
    -- Always saying tie, or else a coin. In both orders, always naming one side does what a coin does.
    {{ steady("greatest(mean_tie_share, (1 - mean_tie_share) / 2)") }} as chance,
    3 * mean_tie_share <= 1 as chance_is_a_coin,
    is_default_scope and basis = min(basis) filter (where contenders is not null) over (partition by dataset)
        as is_default
from ordered
inner join {{ ref("int_bases") }} as bases using (dataset, basis)
