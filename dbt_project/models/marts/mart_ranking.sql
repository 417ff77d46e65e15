with results as (
    select * from {{ ref("int_task_results") }}
),

scopes as (
    select * from {{ ref("mart_scopes") }}
),

judges as (
    select * from {{ ref("dim_judges") }}
    where is_current
),

comparisons as (
    select * from {{ ref("mart_scope_comparison") }}
),

averaged as (
    select
        dataset,
        scopes.scope,
        results.judge,
        {{ mean_over_tasks() }},
        count(results.share) as tasks,
        sum(results.pairs) / max(scopes.labelled_pairs) as coverage,
        {{ steady("avg(results.answer_rate)") }} as answer_rate,
        sum(results.right_entries) / nullif(sum(results.entries), 0) as accuracy_mmrb2,
        -- A price known for only a few of the pairs is not known.
        if(
            {{ is_ranked("sum(results.priced_pairs) / nullif(sum(results.pairs), 0)") }},
            round(1000 * sum(results.price_usd) / sum(results.priced_pairs), 9),
            null
        ) as cost_per_1000_pairs,
        round(sum(results.latency_s) / nullif(sum(results.timed_pairs), 0), 9) as latency_s,
        {{ total("results.unsupported") }} as unsupported,
        {{ total("results.errors") }} as errors,
        {{ total("results.truncated_inputs") }} as truncated_inputs
    from results
    inner join scopes using (dataset, task)
    group by all
),

bounded as (
    {{ with_wilson_interval("averaged") }}
),

ranked as (
    select
        *,
        {{ is_ranked("coverage") }} as is_ranked,
        if(is_ranked, rank() over (partition by dataset, scope, is_ranked order by share desc), null) as rank,
        if(
            is_ranked,
            first_value(judge) over (partition by dataset, scope, is_ranked order by share desc, judge asc),
            null
        ) as best_judge
    from bounded
)

select
    ranked.dataset,
    ranked.scope,
    ranked.judge,
    ranked.rank,
    ranked.share as accuracy,
    ranked.ci_low,
    ranked.ci_high,
    ranked.tasks,
    ranked.pairs,
    ranked.coverage,
    ranked.answer_rate,
    ranked.accuracy_mmrb2,
    ranked.cost_per_1000_pairs,
    ranked.latency_s,
    if(ranked.is_ranked, coalesce(comparisons.p_adjusted >= 0.05, true), null) as tied_with_best,
    comparisons.p_adjusted as p_against_best,
    comparisons.more_pairs_needed,
    if(ranked.judge = comparisons.judge_a, -1, 1) * comparisons.difference as behind_best,
    if(ranked.judge = comparisons.judge_a, -comparisons.ci_low, comparisons.ci_high) as behind_best_at_most,
    ranked.unsupported,
    ranked.errors,
    ranked.truncated_inputs,
    judges.is_baseline,
    judges.judge_version
from ranked
inner join judges on ranked.judge = judges.judge
left join comparisons
    on
        ranked.dataset = comparisons.dataset and ranked.scope = comparisons.scope and ranked.is_ranked
        and least(ranked.judge, ranked.best_judge) = comparisons.judge_a
        and greatest(ranked.judge, ranked.best_judge) = comparisons.judge_b
