with parts as (
    select * from {{ ref("int_parts") }}
),

whole as (
    select * from parts
    where subset = 'whole'
),

main as (
    select * from whole
    where not is_small
),

covered as (
    select dataset, basis, part_key, version_key
    from {{ ref("int_part_results") }}
    inner join main using (part_key)
    semi join (select * from {{ ref("int_versions") }} where may_contend) using (version_key)
    where has_the_orders
),

-- A judge that covers no task whole, such as one tried on a few pairs, has no say in what is shared.
shared as (
    select dataset, basis, part_key
    from covered
    inner join (select dataset, basis, count(distinct version_key) as judges from covered group by all)
        using (dataset, basis)
    group by all
    having count(*) = max(judges)
),

reaches as (
    select dataset, basis, list(part_key order by part_key) as part_keys, sum(labelled_pairs) as pairs
    from covered
    inner join main using (dataset, basis, part_key)
    group by dataset, basis, version_key
),

-- The most tasks that one judge covers. Of several such sets, that of the most judges, and then of the most pairs.
widest_reach as (
    select dataset, basis, part_keys
    from (select dataset, basis, part_keys, count(*) as judges, max(pairs) as pairs from reaches group by all)
    qualify row_number() over (
        partition by dataset, basis order by len(part_keys) desc, judges desc, pairs desc, part_keys asc
    ) = 1
),

widest as (
    select dataset, basis, unnest(part_keys) as part_key from widest_reach
),

scopes as (
    select part_key, 'all' as scope from whole
    union all
    select part_key, 'task:' || task as scope from whole
    union all
    select part_key, 'main' as scope from main
    semi join (select * from whole where is_small) using (dataset, basis)
    union all
    select part_key, 'shared' as scope from shared
    semi join (select * from main anti join shared using (part_key)) using (dataset, basis)
    union all
    select part_key, 'widest' as scope from widest
    semi join (select * from main anti join widest using (part_key)) using (dataset, basis)
    union all
    select part_key, 'held_out:' || task as scope from parts
    where subset = 'held_out'
    union all
    select part_key, subset as scope from parts
    where subset != 'whole' and not is_small
),

with_enough_in_common as (
    select dataset, basis
    from parts
    where subset = 'common' and not is_small
    group by all
    having list_unique(flatten(list(cluster_keys))) >= 30
)

select scopes.scope, parts.*
from scopes
inner join parts using (part_key)
where scopes.scope != 'common' or (dataset, basis) in (select (dataset, basis) from with_enough_in_common)
