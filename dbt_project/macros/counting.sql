{#-
  DuckDB's own count_if is null over no rows, and is a 128-bit integer that Parquet cannot hold.
  A `filter` clause is slower.
-#}
{% macro count_where(condition) -%}
    count(if({{ condition }}, 1, null))
{%- endmacro %}

{% macro total(column) -%}
    cast(coalesce(sum({{ column }}), 0) as bigint)
{%- endmacro %}

{#- An error or an unsupported input is no attempt. Every other status is. -#}
{% macro is_attempt(status="status") -%}
    {{ status }} not in ('error', 'unsupported')
{%- endmacro %}

{#- The status of something made of several readings: not applicable, else not attempted, else unusable. -#}
{% macro worst_status(status) -%}
    arg_min(
        {{ status }}, list_position(['unsupported', 'error', 'refused', 'truncated', 'unparseable', 'ok'], {{ status }})
    )
{%- endmacro %}

{#- What a vote earns when `lead` more votes are right than wrong: an even split 0.5, and no vote 0. -#}
{% macro vote_credit(lead, votes) -%}
    case when {{ lead }} > 0 then 1 when {{ lead }} = 0 and {{ votes }} > 0 then 0.5 else 0 end
{%- endmacro %}

{#- The mean of a list in its own order, rounded so that means which are equal on paper tie. -#}
{% macro mean_of(scores) -%}
    if(len({{ scores }}) = 1, list_extract({{ scores }}, 1), {{ steady("list_avg(" ~ scores ~ ")") }})
{%- endmacro %}

{#- Null rather than NaN where either side does not vary. -#}
{% macro correlation(x, y) -%}
    if(min({{ x }}) < max({{ x }}) and min({{ y }}) < max({{ y }}), round(corr({{ x }}, {{ y }}), 10), null)
{%- endmacro %}

{#- A judge must cover this share of the labelled pairs to be ranked. -#}
{% macro is_ranked(coverage) -%}
    {{ coverage }} >= 0.95
{%- endmacro %}

{#- A judge is never scored on a label that it helped to make. -#}
{% macro is_independent(labelled_by, judge) -%}
    ({{ labelled_by }} is null or not list_contains({{ labelled_by }}, {{ judge }}))
{%- endmacro %}
