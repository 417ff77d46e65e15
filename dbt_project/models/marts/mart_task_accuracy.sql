select
    dataset,
    substr(scope, len('task:') + 1) as task,
    judge,
    standings.rank,
    standings.pairs,
    standings.coverage,
    standings.answer_rate,
    standings.accuracy,
    standings.ci_low,
    standings.ci_high,
    entrants.accuracy_mmrb2,
    entrants.tie_rate,
    entrants.accuracy_half_ties,
    standings.unsupported,
    standings.errors,
    entrants.own_labels,
    entrants.truncated_inputs
from {{ ref("mart_standings") }} as standings
inner join {{ ref("int_entrants") }} as entrants using (dataset, scope, basis, judge)
where basis = 'strict' and starts_with(scope, 'task:')
