select * exclude (basis, is_weak, wrong_pairs)
from {{ ref("mart_slices_by_basis") }}
where basis = 'strict'
