select items.dataset, pairs.pair_id
from {{ ref("int_items") }} as items
inner join {{ ref("int_pairs") }} as pairs using (pair_key)
where items.is_common
