{{ config(tags="needs_matches") }}

with matches as (
    select * from {{ ref("fct_matches") }}
    where is_current
),

candidates as (
    select * from {{ ref("int_known_candidates") }}
),

{% set tournament = "dataset, task, judge, n, prompt_id" %}

played as (
    select {{ tournament }}, count(*) as matches, {{ count_where("by_coin") }} as coin_matches
    from matches
    group by all
),

entrants as (
    select {{ tournament }}, winner_id, unnest(entrants) as response_id
    from matches
    where is_final
),

-- A tournament has a value only if every entrant's worth is known.
valued as (
    select
        {{ tournament }},
        max(worth) filter (where response_id = winner_id) as value,
        avg(worth) as random,
        max(worth) as oracle,
        max(most_worth - least_worth) as most_gain
    from entrants
    inner join candidates using (dataset, task, prompt_id, response_id)
    group by all
    having count(*) = n
),

averaged as (
    select
        dataset,
        task,
        judge,
        n,
        count(*) as tournaments,
        {{ total("matches") }} as matches,
        {{ total("coin_matches") }} as coin_matches,
        count(valued.value) as prompts,
        max(valued.most_gain) as most_gain,
        {{ steady("avg(valued.value - valued.random)") }} as gain,
        var_samp(valued.value - valued.random) as variance,
        {{ steady("avg(valued.value)") }} as value,
        {{ steady("avg(valued.random)") }} as random,
        {{ steady("avg(valued.oracle)") }} as oracle
    from played
    left join valued using ({{ tournament }})
    group by all
)

select
    dataset,
    task,
    judge,
    n,
    tournaments,
    matches,
    coin_matches,
    value,
    random,
    oracle,
    gain,
    mean_interval(gain, variance, prompts, -most_gain, most_gain).low as ci_low,
    mean_interval(gain, variance, prompts, -most_gain, most_gain).high as ci_high
from averaged
