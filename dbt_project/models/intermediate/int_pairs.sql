select
    *,
    cast(row_number() over (order by dataset, task, cluster_id, pair_id) as integer) as pair_key,
    cast(dense_rank() over (order by dataset, cluster_id) as integer) as cluster_key
from {{ ref("fct_pairs") }}
