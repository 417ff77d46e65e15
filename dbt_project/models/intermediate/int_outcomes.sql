{{ config(materialized="parquet") }}

with pairs as (
    select * from {{ ref("int_pairs") }}
),

versions as (
    select * from {{ ref("int_versions") }}
),

samples as (
    select
        judgments.dataset,
        judgments.pair_id,
        judgments.judge,
        judgments.judge_version,
        judgments.shown_order = 'reverse' as is_reverse,
        false as is_pointwise,
        judgments.sample,
        judgments.status,
        judgments.verdict,
        -- MMRB2's rule takes an imported slot's first entry, whatever it is, and our own first usable one.
        judgments.origin != 'call' or judgments.status = 'ok' as is_entry,
        coalesce(judgments.given_verdict, judgments.verdict) as entry,
        2 * calls.cost_usd as price_usd,
        calls.latency_s,
        calls.input_truncated
    from {{ ref("fct_judgments") }} as judgments
    left join {{ ref("stg_calls") }} as calls using (call_id)
    where judgments.criterion = 'overall'
    union all by name
    select
        * exclude (score_a, score_b),
        score_a - score_b as gap,
        false as is_reverse,
        true as is_pointwise,
        status = 'ok' as is_entry,
        verdict as entry
    from {{ ref("int_pointwise_samples") }}
),

-- A slot is a pair in one order. Scores have no order, so their one slot stands for both.
slots as (
    select
        pairs.pair_key,
        versions.version_key,
        is_reverse,
        is_pointwise,
        {{ count_where(is_attempt()) }} as attempts,
        {{ count_where("verdict = 'A'") }} as votes_a,
        {{ count_where("verdict = 'B'") }} as votes_b,
        {{ count_where("verdict = 'tie'") }} as votes_tie,
        {{ count_where("status = 'unsupported'") }} as unsupported,
        {{ count_where("status = 'error'") }} as errors,
        arg_min_null(verdict, if({{ is_attempt() }}, sample, null)) as first_verdict,
        arg_min_null(gap, if(is_pointwise and {{ is_attempt() }}, sample, null)) as first_gap,
        arg_min_null(entry, if(is_entry, sample, null)) as first_entry,
        avg(if({{ is_attempt() }}, price_usd, null)) as price_usd,
        avg(if({{ is_attempt() }}, latency_s, null)) as latency_s,
        coalesce(bool_or(input_truncated), false) as input_truncated,
        case
            when votes_a > greatest(votes_b, votes_tie) then 'A'
            when votes_b > greatest(votes_a, votes_tie) then 'B'
            when votes_a + votes_b + votes_tie > 0 then 'tie'
        end as commonest
    from samples
    inner join pairs using (dataset, pair_id)
    inner join versions using (dataset, judge, judge_version)
    group by pairs.pair_key, versions.version_key, is_reverse, is_pointwise
),

both_orders as (
    select
        pair_key,
        version_key,
        coalesce(forward.is_pointwise, false) as is_pointwise,
        {% for order in ["forward", "reverse"] %}
            {% for count in ["attempts", "votes_a", "votes_b", "votes_tie"] %}
                cast(coalesce({{ order }}.{{ count }}, 0) as integer) as {{ order }}_{{ count }},
            {% endfor %}
            {{ order }}.first_entry as {{ order }}_entry,
        {% endfor %}
        cast(forward_attempts > 0 as bigint) + cast(reverse_attempts > 0 as bigint) as slots,
        {% for side in ["a", "b", "tie"] %}
            forward_votes_{{ side }} / greatest(forward_attempts, 1)
            + reverse_votes_{{ side }} / greatest(reverse_attempts, 1) as for_{{ side }},
        {% endfor %}
        forward.commonest as forward_verdict,
        if(forward.is_pointwise, forward.commonest, reverse.commonest) as reverse_verdict,
        forward.first_verdict as first_forward,
        forward.first_gap,
        if(forward.is_pointwise, forward.first_verdict, reverse.first_verdict) as first_reverse,
        {% for count in ["unsupported", "errors"] %}
            coalesce(forward.{{ count }}, 0) + coalesce(reverse.{{ count }}, 0) as {{ count }},
        {% endfor %}
        {% for mean in ["price_usd", "latency_s"] %}
            coalesce((forward.{{ mean }} + reverse.{{ mean }}) / 2, forward.{{ mean }}, reverse.{{ mean }})
                as {{ mean }},
        {% endfor %}
        coalesce(forward.input_truncated or reverse.input_truncated, false) as input_truncated,
        if(forward.pair_key is null or reverse.pair_key is null, 1, 2) as orders_asked,
        forward_attempts > 0 as has_forward,
        if(forward.is_pointwise, forward_attempts, reverse_attempts) > 0 as has_reverse
    from (select * from slots where not is_reverse) as forward
    full outer join (select * from slots where is_reverse) as reverse using (pair_key, version_key)
)

select
    both_orders.*,
    versions.is_current,
    pairs.label,
    examples.pair_key is not null as is_example,
    pairs.label is not null and not is_example and {{ is_independent("pairs.labelled_by", "versions.judge") }}
        as is_scored,
    case pairs.label when 'A' then for_a when 'B' then for_b when 'tie' then for_tie end as correct
from both_orders
inner join pairs using (pair_key)
inner join versions using (version_key)
left join {{ ref("int_examples") }} as examples using (pair_key, version_key)
