{#- What SQL counts for the functions of judgelake.stats, which warehouse/functions.py names. -#}

{#- `prompts` has a row for each prompt: `keys`, and a sum y over n readings of so many pairs. -#}
{% macro prompt_sums(prompts, keys) -%}
    select
        {{ keys }},
        sum(y) as y,
        sum(n) as n,
        sum(y * y) as yy,
        sum(y * n) as yn,
        sum(n * n) as nn,
        count(*) as prompts,
        cast(sum(pairs) as bigint) as pairs,
        {{ count_where("y > 1e-9") }} as wins,
        {{ count_where("y < -1e-9") }} as losses
    from (select * replace (cast(y as double) as y, cast(n as double) as n) from {{ prompts }} where n > 0)
    group by {{ keys }}
{%- endmacro %}

{% macro share_of_sums() -%}
    share_of_sums(y, n, yy, yn, nn, prompts, pairs)
{%- endmacro %}

{% macro gap_of_sums(bound) -%}
    gap_of_sums(y, n, yy, yn, nn, prompts, wins, losses, {{ bound }})
{%- endmacro %}
