with standings as (
    select
        *,
        first_value(judge) over (partition by dataset, scope order by rank asc, is_leader desc, judge asc) as best
    from {{ ref("mart_standings") }}
    where basis = 'strict'
)

select
    dataset,
    scope,
    judge,
    standings.rank,
    standings.accuracy,
    standings.ci_low,
    standings.ci_high,
    entrants.tasks,
    standings.pairs,
    standings.coverage,
    standings.answer_rate,
    entrants.accuracy_mmrb2,
    standings.cost_per_1000_pairs,
    standings.latency_s,
    if(entrants.is_ranked, not coalesce(leads.is_clear and leads.lead > 0, false), null) as tied_with_best,
    leads.p_adjusted as p_against_best,
    leads.more_pairs_needed,
    leads.lead as behind_best,
    leads.lead_at_most as behind_best_at_most,
    standings.unsupported,
    standings.errors,
    entrants.truncated_inputs,
    standings.is_baseline,
    standings.judge_version
from standings
inner join {{ ref("int_entrants") }} as entrants using (dataset, scope, basis, judge)
left join (select * rename (judge as best, rival as judge), true as is_ranked from {{ ref("int_leads") }}) as leads
    using (dataset, scope, basis, best, judge, is_ranked)
