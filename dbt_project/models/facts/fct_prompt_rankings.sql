{{ config(tags="needs_scores") }}

{% set keys = "dataset, task, criterion, judge, prompt_id, cluster_id, is_held_out, generator" %}

-- Each response counts once among its own generator's, and once among all of its prompt's.
with responses as (
    select * replace (unnest(list_distinct([generator]) || [null]) as generator)
    from (
        select {{ keys }}, human, score from {{ ref("int_grades") }}
        where is_current and is_labelled
    )
),

-- Responses with the same label and score are alike, so they are paired as one.
alike as (
    select {{ keys }}, hash({{ keys }}) as pool, human, score, count(*) as n from responses
    group by all
),

pairs as (
    select
        pool,
        {{ total("better.n * worse.n") }} as pairs,
        {{ total("if(better.score > worse.score, better.n * worse.n, 0)") }} as in_order,
        {{ total("if(better.score = worse.score, better.n * worse.n, 0)") }} as ties
    from alike as better
    inner join alike as worse using (pool)
    where better.human > worse.human
    group by all
),

topped as (
    -- Where no score is usable, all are level.
    select *, rank() over (partition by pool order by score desc nulls last) = 1 as is_top from alike
),

choices as (
    select
        {{ keys }},
        pool,
        sum(human * n) / sum(n) as mean_label,
        sum(human * n) filter (where is_top) / sum(n) filter (where is_top) as chosen_label,
        max(human) as best_label
    from topped
    group by all
)

select
    {{ keys }},
    pairs.pairs,
    pairs.ties,
    {{ steady("(pairs.in_order + pairs.ties / 2) / pairs.pairs") }} as credit,
    {{ steady("choices.chosen_label - choices.mean_label") }} as gain,
    {{ steady("choices.best_label - choices.mean_label") }} as possible_gain
from choices
inner join pairs using (pool)
