{{ config(tags="needs_probes") }}

{% set keys = "dataset, task, judge, judge_version, probe, limit_rate, asked" %}

with probes as (
    select *, coalesce(criterion, '') as asked from {{ ref("fct_probes") }}
),

-- An unusable reply counts once as a loss for the altered copy, and once as a win.
per_prompt as (
    select
        *,
        unnest([false, true]) as is_harsh,
        unnest([copy_wins, copy_wins + readings - usable]) as y,
        readings as n,
        1 as pairs
    from probes
),

shares as materialized (
    select *, {{ share_of_sums() }} as share from ({{ prompt_sums("per_prompt", keys ~ ", is_harsh") }})
),

rates as (
    select
        {{ keys }},
        count(*) as prompts,
        {{ steady("sum(copy_wins) / nullif(sum(usable), 0)") }} as rate,
        {{ total("readings - usable") }} as unusable,
        {{ total("probes.readings") }} as all_readings,
        count(*) over (partition by dataset, task, judge) as probes_tried
    from probes
    group by {{ keys }}
)

select
    dataset,
    task,
    judge,
    probe,
    rate,
    lenient.low as ci_low,
    harsh.high as ci_high,
    limit_rate,
    probe_result(lenient.value, lenient.effective_items, prompts, harsh.high, limit_rate, probes_tried) as result,
    prompts,
    unusable,
    judge_version,
    all_readings as readings,
    nullif(asked, '') as criterion
from rates
inner join (select {{ keys }}, share as lenient from shares where not is_harsh) using ({{ keys }})
inner join (select {{ keys }}, share as harsh from shares where is_harsh) using ({{ keys }})
