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
        bool_or(is_small) as has_small_task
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
        starts_with(scope, 'task:') as is_task,
        max(contenders) filter (where not is_task) over (partition by dataset, basis) as most_contenders,
        case
            -- Editing a judge's prompt cannot flatter it on the held-out prompts, so they go first.
            when scope = 'held_out' and prompts > 1 and contenders > 0 and contenders >= most_contenders then -1
            when scope in ('held_out', 'working') then 7
            when has_small_task then 6
            when contenders < 2 then if(is_task, 5, 4)
            when is_task then 3
            when scope = 'common' then 2
            -- One narrow judge must not shrink the comparison to a sliver, while a wider one is to be had.
            when scope = 'shared' and 3 * pairs < all_pairs then 1
            else 0
        end as preference
    from sizes
    inner join whole_dataset using (dataset, basis)
    left join entrants using ({{ scope }})
)

select
    described.* exclude (mean_tie_share, has_small_task, is_task, most_contenders, preference),
    bases.measured_as,
    -- Always saying tie, or else a coin. In both orders, always naming one side does what a coin does.
    {{ steady("greatest(mean_tie_share, (1 - mean_tie_share) / 2)") }} as chance,
    3 * mean_tie_share <= 1 as chance_is_a_coin,
    row_number() over (
        partition by dataset, basis
        order by contenders is null, preference asc, contenders desc, pairs desc, scope = 'common' asc, scope asc
    ) = 1 as is_default_scope,
    is_default_scope and basis = min(basis) filter (where contenders is not null) over (partition by dataset)
        as is_default
from described
inner join {{ ref("int_bases") }} as bases using (dataset, basis)
