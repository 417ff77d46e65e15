{#- Averages int_best_of_n_pools over the pools that are large enough for each n. -#}
{% macro best_of_n_by(keys) -%}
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
            var_pop(value) / count(value) as squares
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
        {{ t_interval("mean_value") }},
        value_strict,
        random,
        oracle
    from averaged
    where prompts > 0
{%- endmacro %}

{#-
  The chance that the top of n draws from `size` is among `tied` candidates with `below` under them.
  Summed over a pool's levels it is 1.
-#}
{% macro chance_on_top(below, tied, size, n) -%}
    ({{ choose(below ~ " + " ~ tied, n) }} - {{ choose(below, n) }}) / {{ choose(size, n) }}
{%- endmacro %}
