{% set counts = {
    "pairs": "1",
    "slots": "slots",
    "answers": "for_a + for_b + for_tie",
    "ties": "for_tie",
    "half_ties": "correct + if(is_tie, 0, for_tie / 2)",
    "ties_found": "if(is_tie, for_tie, 0)",
    "tie_slots": "if(is_tie, slots, 0)",
    "wrong_strict": "correct < slots - 1e-9",
    "wrong_decisive": "correct + for_tie / 2 < slots - 1e-9",
    "entries": "cast(forward_entry is not null as integer) + cast(reverse_entry is not null as integer)",
    "right_entries": "if(forward_entry = label, 1, 0) + if(reverse_entry = label, 1, 0)",
    "priced_pairs": "price_usd is not null",
    "price_usd": "price_usd",
    "timed_pairs": "latency_s is not null",
    "latency_s": "latency_s",
    "truncated_inputs": "input_truncated",
    "in_forward": "has_forward",
    "in_reverse": "has_reverse",
    "better_first": "not is_tie and if(is_a, has_forward, has_reverse)",
    "with_a_better": "if(is_tie, 0, cast(has_forward as integer) + cast(has_reverse as integer))"
} %}

with tallies as (
    select
        items.dataset,
        items.task,
        items.is_tie,
        items.is_common,
        items.is_held_out,
        version_key,
        {% for name, value in counts.items() %}
            sum(if(is_scored and outcomes.slots > 0, cast({{ value }} as double), 0)) as {{ name }},
        {% endfor %}
        max(orders_asked) as orders_asked,
        sum(unsupported) as unsupported,
        sum(errors) as errors,
        {{ count_where("not is_scored and not is_example") }} as own_labels,
        {{ count_where("is_example") }} as examples
    from {{ ref("int_outcomes") }} as outcomes
    inner join {{ ref("int_items") }} as items using (pair_key)
    where is_current
    group by all
),

summed as (
    select
        parts.part_key,
        version_key,
        parts.labelled_pairs,
        {% for name in (counts | list) + ["unsupported", "errors", "own_labels", "examples"] %}
            coalesce(sum({{ name }}), 0) as {{ name }},
        {% endfor %}
        max(orders_asked) = 2 as asked_both_orders
    from tallies
    inner join {{ ref("int_parts") }} as parts using (dataset, task)
    where {{ is_in_part("tallies") }}
    group by all
)

select
    *,
    greatest(labelled_pairs - examples, 1) as open_pairs,
    is_covered(pairs / open_pairs) as has_the_pairs,
    is_covered(if(asked_both_orders, least(in_forward, in_reverse), pairs) / open_pairs) as has_the_orders
from summed
