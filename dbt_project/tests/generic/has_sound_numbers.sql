{#- No NaN or infinity, every share within 0 and 1, and every interval around its estimate. -#}
{% test has_sound_numbers(model, numbers=[], shares=[], estimate=none) %}
    select *
    from {{ model }}
    where
        false
        {% for column in numbers %}
            or not isfinite({{ column }})
        {% endfor %}
        {% for column in shares %}
            or {{ column }} not between 0 and 1
        {% endfor %}
        {% if estimate %}
            or {{ estimate }} not between ci_low - 1e-9 and ci_high + 1e-9
        {% endif %}
{% endtest %}
