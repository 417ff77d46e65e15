with settings as (
    select * from {{ source("lake", "settings_or_defaults") }}
)

select
    {% for name in ["min_raters", "a_from", "b_up_to", "max_spread", "midpoint_low", "midpoint_high"] %}
        max(try_cast(value as double)) filter (where name = 'labels.{{ name }}') as {{ name }}{{ "," if not loop.last }}
    {% endfor %}
from settings
