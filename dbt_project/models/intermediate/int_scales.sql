{% set is_unit = "min({0}) >= 0 and max({0}) <= 1" %}

-- As declared. Otherwise 0 to 1 if all the values lie there, and else the range that was seen.
with scales as (
    {% for judge, value, low, high, rows in [
        ("null", "rating", "scale_low", "scale_high", ref("int_marks")),
        ("judge", "score", "low", "high", "(select * from " ~ ref("int_grades") ~ " where is_current)")
    ] %}
        select
            dataset,
            criterion,
            {{ judge }} as judge,
            coalesce(mode({{ low }}), if({{ is_unit.format(value) }}, 0, min({{ value }}))) as low,
            coalesce(mode({{ high }}), if({{ is_unit.format(value) }}, 1, max({{ value }}))) as high
        from {{ rows }}
        group by all
        {{ "union all" if not loop.last }}
    {% endfor %}
),

of_labels as (
    select dataset, criterion, coalesce(scales.low, 0) as low, coalesce(scales.high, 1) as high
    from (select distinct dataset, criterion from {{ ref("int_human_grades") }})
    left join (select * from scales where judge is null) as scales using (dataset, criterion)
)

select *, null as judge from of_labels
union all by name
select
    dataset,
    criterion,
    judge,
    coalesce(of_labels.low, scales.low) as low,
    coalesce(of_labels.high, scales.high) as high
from scales
left join of_labels using (dataset, criterion)
where judge is not null
