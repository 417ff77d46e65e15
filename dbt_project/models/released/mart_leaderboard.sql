with ranking as (
    select * from {{ ref("mart_ranking") }}
)

select * exclude (scope)
from ranking
where scope = 'all'
