with items as (
    select * from {{ ref("int_items") }}
),

parts as (
    select dataset, bases.basis, subsets.subset
    from (select dataset, bool_or(is_held_out) as is_split from items group by all)
    cross join (values ('decisive'), ('strict')) as bases (basis)
    cross join (values ('whole'), ('common'), ('held_out'), ('working')) as subsets (subset)
    where is_split or subsets.subset in ('whole', 'common')
)

select
    dataset,
    parts.basis,
    parts.subset,
    items.task,
    count(*) as labelled_pairs,
    {{ count_where("items.is_tie") }} as tie_pairs,
    list(distinct items.cluster_key) as cluster_keys,
    {{ is_small_task("len(cluster_keys)", "dataset, parts.basis, parts.subset") }} as is_small,
    row_number() over (order by dataset, parts.basis, parts.subset, items.task) as part_key
from items
inner join parts using (dataset)
where {{ is_in_part("items") }}
group by dataset, parts.basis, parts.subset, items.task
