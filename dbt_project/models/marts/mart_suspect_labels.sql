with doubted as (
    select
        unnest(suspect_keys) as pair_key,
        unnest(supports) as support,
        generate_subscripts(supports, 1) as place
    from {{ ref("int_jury_fits") }}
    where budget = 'any'
)

select pairs.dataset, pairs.pair_id, pairs.label, doubted.support, doubted.place as rank
from doubted
inner join {{ ref("int_pairs") }} as pairs using (pair_key)
