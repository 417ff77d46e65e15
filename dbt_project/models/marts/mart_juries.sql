select * exclude (contenders, suspect_keys, supports)
from {{ ref("int_jury_fits") }}
where contenders > 1
