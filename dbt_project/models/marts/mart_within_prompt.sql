{{ config(tags="needs_scores") }}

with rankings as (
    select * replace (unnest([task, null]) as task) from {{ ref("fct_prompt_rankings") }}
),

per_prompt as (
    select
        dataset,
        task,
        criterion,
        judge,
        generator,
        cluster_id,
        avg(credit) as credit,
        {% for column in ["pairs", "ties", "gain", "possible_gain"] %}
            sum({{ column }}) as {{ column }}{{ "," if not loop.last }}
        {% endfor %}
    from rankings
    group by all
),

summed as (
    select
        dataset,
        task,
        criterion,
        judge,
        generator,
        count(*) as prompts,
        {{ total("pairs") }} as pairs,
        {{ steady("avg(credit)") }} as accuracy,
        var_samp(credit) as spread,
        {{ steady("sum(ties) / sum(per_prompt.pairs)") }} as tie_share,
        {{ steady("sum(gain) / sum(possible_gain)") }} as best_of_n_gain
    from per_prompt
    group by all
)

select * exclude (spread, bounds), bounds.low as ci_low, bounds.high as ci_high
from (select *, mean_interval(accuracy, spread, prompts, 0, 1) as bounds from summed)
