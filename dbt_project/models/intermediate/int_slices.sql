with pairs as (
    select * from {{ ref("int_pairs") }}
    where label is not null
),

slices as (
    {% for dimension in ["source", "category", "generators", "preference_strength"] %}
        select dataset, task, pair_key, '{{ dimension }}' as dimension, {{ dimension }} as slice from pairs
        union all
    {% endfor %}
    select dataset, task, pair_key, unnest(map_keys(slices)) as dimension, unnest(map_values(slices)) as slice
    from pairs
)

select distinct * from slices
where slice is not null
