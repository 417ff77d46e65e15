with comparisons as (
    select * from {{ ref("mart_scope_comparison") }}
)

select
    dataset,
    if(scope = 'all', null, substr(scope, len('task:') + 1)) as task,
    * exclude (dataset, scope)
from comparisons
where scope = 'all' or starts_with(scope, 'task:')
