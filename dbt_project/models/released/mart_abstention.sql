{{ config(tags="needs_confidences") }}

select * exclude (basis)
from {{ ref("mart_abstention_by_basis") }}
where basis = 'strict'
