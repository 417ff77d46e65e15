with judgments as (
    select * from {{ source("lake", "judgments") }}
)

select
    dataset,
    pair_id,
    judge,
    judge_version,
    shown_order,
    sample,
    criterion,
    status,
    verdict as displayed_verdict,
    -- The only place where a reverse verdict is turned back.
    {% for column in ["verdict", "given_verdict"] %}
        case
            when shown_order = 'reverse' and judgments.{{ column }} = 'A' then 'B'
            when shown_order = 'reverse' and judgments.{{ column }} = 'B' then 'A'
            else judgments.{{ column }}
        end as {{ column }},
    {% endfor %}
    if(shown_order = 'reverse', score_second, score_first) as score_a,
    if(shown_order = 'reverse', score_first, score_second) as score_b,
    confidence,
    origin,
    call_id
from judgments
