{#- Pairs share prompts and both orders share a pair, so every interval treats a prompt as one draw. -#}

{#- Sums in parallel differ in their last digits. Rounding hides nearly all of that, so equal values tie. -#}
{% macro steady(value) -%}
    round({{ value }}, 12)
{%- endmacro %}

{#-
  `rows` has one row per pair: `keys`, prompt_id, and a sum y over n slots.
  Gives the share p = Σy/N, and squares = Σ(y − p·n)²/N² over prompts.
-#}
{% macro clustered_share(rows, keys) -%}
    {%- set keys = keys | join(", ") -%}
    with per_prompt as (
        select {{ keys }}, sum(cast(y as double)) as y, sum(cast(n as double)) as n, count(*) as pairs
        from {{ rows }}
        where n > 0
        group by {{ keys }}, prompt_id
    ),

    overall as (
        select {{ keys }}, sum(y) / sum(n) as share
        from per_prompt
        group by {{ keys }}
    )

    select
        {{ keys }},
        {{ steady("any_value(share)") }} as share,
        sum(pow(y - share * n, 2)) / pow(sum(n), 2) as squares,
        count(*) as prompts,
        cast(sum(pairs) as bigint) as pairs,
        cast(sum(n) as bigint) as slots
    from per_prompt
    inner join overall using ({{ keys }})
    group by {{ keys }}
{%- endmacro %}

{#-
  The unweighted mean of T tasks' shares. A prompt belongs to one task,
  so weighting each task's residuals 1/T is weighting its squares 1/T².
-#}
{% macro mean_over_tasks(share="share") -%}
    {{ steady("avg(" ~ share ~ ")") }} as {{ share }},
    sum(squares) / pow(count({{ share }}), 2) as squares,
    cast(coalesce(sum(prompts), 0) as bigint) as prompts,
    cast(coalesce(sum(pairs), 0) as bigint) as pairs
{%- endmacro %}

{#- v = G/(G−1) · squares. What rounding leaves of a zero is zero. -#}
{% macro variance() -%}
    case when prompts < 2 then null when squares < 1e-22 then 0 else squares * prompts / (prompts - 1) end
{%- endmacro %}

{#- Adds ci_low and ci_high to shares: Wilson's interval at the effective number of pairs. -#}
{% macro with_wilson_interval(shares) -%}
    with effective as (
        select
            *,
            {{ variance() }} as v,
            {{ t_quantile("(prompts - 1)") }} as t,
            case when v = 0 or share in (0, 1) then prompts else least(pairs, share * (1 - share) / v) end as n_eff,
            (share + t * t / (2 * n_eff)) / (1 + t * t / n_eff) as centre,
            t * sqrt(share * (1 - share) / n_eff + pow(t / (2 * n_eff), 2)) / (1 + t * t / n_eff) as reach
        from {{ shares }}
    )

    select
        * exclude (v, t, n_eff, centre, reach),
        abs(round(centre - reach, 10)) as ci_low,
        round(centre + reach, 10) as ci_high
    from effective
{%- endmacro %}

{#- ci_low and ci_high as estimate ± t·se, from columns named squares and prompts. -#}
{% macro t_interval(estimate) -%}
    round({{ estimate }} - {{ t_quantile("(prompts - 1)") }} * sqrt({{ variance() }}), 10) as ci_low,
    round({{ estimate }} + {{ t_quantile("(prompts - 1)") }} * sqrt({{ variance() }}), 10) as ci_high
{%- endmacro %}

{#-
  `rows` is as for clustered_share, with a flag in_first that splits the pairs into two groups.
  Gives each group's pairs and accuracy, and the gap between them with its interval.
-#}
{% macro clustered_gap(rows, keys) -%}
    {%- set keys = keys | join(", ") -%}
    with two_groups as (
        select
            {{ keys }},
            count_if(in_first) as first_pairs,
            count_if(not in_first) as second_pairs,
            sum(n) filter (where in_first) as first_n,
            sum(n) filter (where not in_first) as second_n,
            sum(y) filter (where in_first) / first_n as first_share,
            sum(y) filter (where not in_first) / second_n as second_share
        from {{ rows }}
        group by {{ keys }}
    ),

    residuals as (
        select
            {{ keys }},
            sum(if(in_first, (y - first_share * n) / first_n, -(y - second_share * n) / second_n)) as residual
        from {{ rows }}
        inner join two_groups using ({{ keys }})
        group by {{ keys }}, prompt_id
    ),

    spread as (
        select {{ keys }}, sum(pow(residual, 2)) as squares, count(*) as prompts
        from residuals
        group by {{ keys }}
    )

    select
        {{ keys }},
        cast(first_pairs as bigint) as first_pairs,
        cast(second_pairs as bigint) as second_pairs,
        {{ steady("first_share") }} as first_accuracy,
        {{ steady("second_share") }} as second_accuracy,
        {{ steady("first_share - second_share") }} as gap,
        {{ t_interval("gap") }}
    from two_groups
    inner join spread using ({{ keys }})
{%- endmacro %}
