{% set scope = "dataset, scope, basis" %}

with parts as (
    select
        *,
        count(*) over (partition by {{ scope }}) as all_tasks,
        sum(labelled_pairs) over (partition by {{ scope }}) as all_pairs
    from {{ ref("int_scope_parts") }}
),

counted as (
    select
        {{ scope }},
        version_key,
        {{ count_where("pairs > 0") }} as tasks,
        sum(pairs) / greatest(max(all_pairs) - sum(examples), 1) as coverage,
        {{ count_where("has_the_orders") }} = max(all_tasks) as is_ranked,
        {{ count_where("has_the_pairs") }} = max(all_tasks) as covers_the_pairs,
        {{ steady("avg(answers / nullif(slots, 0))") }} as answer_rate,
        {{ steady("avg(ties / nullif(slots, 0))") }} as tie_rate,
        {{ steady("avg(half_ties / nullif(slots, 0))") }} as accuracy_half_ties,
        sum(right_entries) / nullif(sum(entries), 0) as accuracy_mmrb2,
        -- A price known for only a few of the pairs is not known.
        if(
            is_covered(sum(priced_pairs) / nullif(sum(pairs), 0)),
            round(1000 * sum(price_usd) / sum(priced_pairs), 9),
            null
        ) as cost_per_1000_pairs,
        round(sum(latency_s) / nullif(sum(timed_pairs), 0), 9) as latency_s,
        {{ steady("sum(ties_found) / nullif(sum(tie_slots), 0)") }} as ties_found,
        avg(better_first / nullif(with_a_better, 0)) as better_first_rate,
        {{ total("if(basis = 'strict', wrong_strict, wrong_decisive)") }} as wrong_pairs,
        {% for name in ["pairs", "unsupported", "errors", "own_labels", "truncated_inputs"] %}
            {{ total(name) }} as {{ name }}{{ "," if not loop.last }}
        {% endfor %}
    from {{ ref("int_part_results") }}
    inner join parts using (part_key)
    group by all
)

select
    -- Only the strict basis has pairs labelled tie.
    counted.* replace (
        max(ties_found) over (partition by counted.dataset, scope, version_key) as ties_found,
        is_ranked and not versions.is_stopped as is_ranked
    ),
    versions.judge,
    versions.judge_version,
    versions.is_baseline,
    case
        when versions.is_stopped then 'stopped'
        when not covers_the_pairs then 'too_few_pairs'
        when not counted.is_ranked then 'missing_order'
        when versions.is_baseline then 'baseline'
        when not versions.may_contend then 'fails_check'
        -- The better response was nearly always in the same place, so liking that place looks like skill.
        when 0.5 + abs(better_first_rate - 0.5) > settings.max_label_share then 'one_order'
    end as set_aside
from counted
inner join {{ ref("int_versions") }} as versions using (version_key)
cross join {{ ref("stg_settings") }} as settings
