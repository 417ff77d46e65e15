select * exclude (basis, leader, leader_accuracy, lead, lead_at_least, beats_leader)
from {{ ref("mart_strategies_by_basis") }}
where basis = 'decisive'
