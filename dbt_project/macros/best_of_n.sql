{#- Averages int_best_of_n_pools over the pools that are large enough for each n. -#}
{% macro best_of_n_by(keys) -%}
    {%- set table = keys | join(", ") -%}
    {%- set keys = (keys + ["judge", "aggregation", "samples", "n"]) | join(", ") -%}
    with averaged as (
        select
            {{ keys }},
            any_value(measure) as measure,
            count(value) as prompts,
            count(*) - count(value) as pools_left_out,
            {{ total("unscored") }} as unscored_candidates,
            {{ steady("avg(value)") }} as mean_value,
            {{ steady("avg(value_strict)") }} as value_strict,
            {{ steady("avg(random)") }} as random,
            {{ steady("avg(oracle)") }} as oracle,
            var_samp(value) as variance,
            any_value(least_worth) as least_worth,
            any_value(most_worth) as most_worth,
            count(all_value) as all_prompts,
            var_samp(all_value) as all_variance,
            {{ steady("avg(all_value)") }} as mean_all_value,
            {{ steady("avg(all_random)") }} as all_random,
            {{ steady("avg(all_oracle)") }} as all_oracle,
            {{ steady("avg(all_blind)") }} as value_of_failures
        from {{ ref("int_best_of_n_pools") }}
        group by {{ keys }}
    )

    select
        {{ keys }},
        measure,
        prompts as pools,
        pools_left_out,
        unscored_candidates,
        mean_value as value,
        mean_interval(mean_value, variance, prompts, least_worth, most_worth).low as ci_low,
        mean_interval(mean_value, variance, prompts, least_worth, most_worth).high as ci_high,
        value_strict,
        random,
        oracle,
        all_prompts as all_pools,
        mean_all_value as all_value,
        mean_interval(mean_all_value, all_variance, all_prompts, least_worth, most_worth).low as all_ci_low,
        mean_interval(mean_all_value, all_variance, all_prompts, least_worth, most_worth).high as all_ci_high,
        all_random,
        all_oracle,
        value_of_failures,
        value_of_failures - all_random > greatest(mean_all_value - all_random, 0) / 2 + 1e-9 as rests_on_failures,
        -- The largest n that keeps the most pools. It depends on the candidates, and so is the same for every judge.
        n = first(n) over (partition by {{ table }} order by n > 1 desc, all_prompts desc, n desc) as is_main_n
    from averaged
    where all_prompts > 0
{%- endmacro %}

{#-
  The chance that the top of n draws from `size` is among `tied` candidates with `below` under them.
  Summed over a pool's levels it is 1.
-#}
{% macro chance_on_top(below, tied, size, n) -%}
    ({{ choose(below ~ " + " ~ tied, n) }} - {{ choose(below, n) }}) / {{ choose(size, n) }}
{%- endmacro %}
