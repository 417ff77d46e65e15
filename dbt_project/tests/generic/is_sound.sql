{#-
    No two rows share the grain, no number is NaN or infinite, every share lies within 0 and 1, every interval is
    around its estimate, and each column in `words` holds only those. It is one test, because each costs dbt time.
-#}
{% test is_sound(model, grain=[], numbers=[], shares=[], estimate=none, words={}) %}
    {% set grain = grain | join(", ") %}
    {% if grain %}
        -- Hashes rule out nearly all rows first, at a third of the cost.
        select {{ grain }}, 'a repeated row' as fault
        from {{ model }}
        where hash({{ grain }}) in (select hash({{ grain }}) from {{ model }} group by all having count(*) > 1)
        group by all
        having count(*) > 1
        union all
    {% endif %}
    select {{ grain ~ "," if grain }} 'an unsound value' as fault
    from {{ model }}
    where
        false
        {% for column in numbers %}
            or not isfinite({{ column }})
        {% endfor %}
        {% for column in shares %}
            or {{ column }} not between 0 and 1
        {% endfor %}
        {% for column, allowed in words.items() %}
            or {{ column }} not in ('{{ allowed | join("', '") }}')
        {% endfor %}
        {% if estimate %}
            or {{ estimate }} not between ci_low - 1e-9 and ci_high + 1e-9
        {% endif %}
{% endtest %}
