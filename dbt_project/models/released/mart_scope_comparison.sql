select * exclude (basis, standard_error, coverage, is_significant, is_clear)
from {{ ref("mart_comparison_by_basis") }}
where basis = 'strict'
