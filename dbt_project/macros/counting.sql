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

{#- What verdicts earn on a basis: `correct` of them match the label, and `ties` of them are ties. -#}
{% macro credit(basis, correct, ties) -%}
    ({{ correct }} + if({{ basis }} = 'decisive', {{ ties }} / 2, 0))
{%- endmacro %}

{% macro is_on_basis(basis, label) -%}
    ({{ basis }} = 'strict' or {{ label }} != 'tie')
{%- endmacro %}

{#- Under ten prompts, beside a task ten times the size. In a mean over tasks it would count as much as that one. -#}
{% macro is_small_task(prompts, among) -%}
    ({{ prompts }} between 1 and 9 and max({{ prompts }}) over (partition by {{ among }}) >= 10 * {{ prompts }})
{%- endmacro %}

{#- A judge is never scored on a label that it helped to make. -#}
{% macro is_independent(labelled_by, judge) -%}
    ({{ labelled_by }} is null or not list_contains({{ labelled_by }}, {{ judge }}))
{%- endmacro %}

{#- Sums in parallel differ in their last digits. Rounding hides nearly all of that, so equal values tie. -#}
{% macro steady(value) -%}
    round({{ value }}, 12)
{%- endmacro %}

{#- The number of ways to choose k of n. -#}
{% macro choose(n, k) -%}
    case
        when ({{ k }}) < 0 or ({{ k }}) > ({{ n }}) then 0
        else exp(lgamma({{ n }} + 1) - lgamma({{ k }} + 1) - lgamma({{ n }} - ({{ k }}) + 1))
    end
{%- endmacro %}

{#- Where a value lies from 0 to 1. Without a stated scale, the least and greatest values seen are the scale. -#}
{% macro on_unit_scale(value, low, high, least, greatest) -%}
    case
        when {{ low }} is not null then ({{ value }} - {{ low }}) / ({{ high }} - {{ low }})
        when {{ least }} >= 0 and {{ greatest }} <= 1 then {{ value }}
        else ({{ value }} - {{ least }}) / nullif({{ greatest }} - {{ least }}, 0)
    end
{%- endmacro %}

{#- Whether a labelled pair belongs to a part of int_parts. -#}
{% macro is_in_part(pairs) -%}
    (parts.basis = 'strict' or not {{ pairs }}.is_tie) and case parts.subset
        when 'whole' then true
        when 'common' then {{ pairs }}.is_common
        else {{ pairs }}.is_held_out = (parts.subset = 'held_out')
    end
{%- endmacro %}

{#- What is chosen on this half of the prompts is measured on the other. -#}
{% macro is_choosing(cluster_id) -%}
    md5_number({{ cluster_id }}) % 2 = 0
{%- endmacro %}

{#- A fixed random number for an item. Between judges that are level, the one with the better lots goes first. -#}
{% macro lot(item_id) -%}
    cast(md5_number_lower({{ item_id }}) % 1000003 as double)
{%- endmacro %}

{#- What a correction of a generator's figure was worth. -#}
{% macro correction_columns() -%}
    if(method = 'corrected', round(stretch, 8), null) as stretch,
    if(method = 'judge', null, labels) as labels,
    if(method = 'corrected', round(labels * (stretch - 1), 6), null) as labels_saved,
    if(method = 'corrected', round(judge_weight, 8), null) as judge_weight
{%- endmacro %}
