{{ config(tags="needs_confidences") }}

select * exclude (basis)
from {{ ref("mart_calibration_by_basis") }}
where basis = 'strict'
