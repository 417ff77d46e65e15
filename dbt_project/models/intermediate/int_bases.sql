with datasets as (
    select dataset, sum(tie_pairs) > 0 as has_tie_labels from {{ ref("mart_datasets") }} group by all
),

judged as (
    select distinct dataset, true as has_tie_verdicts from {{ ref("fct_pair_results") }}
    where for_tie > 0
)

select
    dataset,
    bases.basis,
    if(has_tie_labels or has_tie_verdicts, bases.basis, 'strict') as measured_as
from datasets
left join judged using (dataset)
cross join (values ('decisive'), ('strict')) as bases (basis)
