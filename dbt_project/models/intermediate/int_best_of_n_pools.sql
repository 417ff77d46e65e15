{% set judged = "dataset, task, judge, aggregation, samples" %}

with candidates as (
    select * from {{ ref("int_known_candidates") }}
),

prompts as (
    select * from {{ ref("fct_prompts") }}
),

scores as (
    select * from {{ ref("fct_response_scores") }}
    inner join candidates using (dataset, task, prompt_id, response_id)
    where is_current and {{ is_attempt() }}
),

aggregated as (
    select
        * exclude (score),
        unnest(['outcome', 'mean', 'min', 'product', 'last', 'last_2', 'last_4', 'last_8']) as aggregation,
        unnest([
            if(is_outcome, score, null),
            {{ mean_of("step_scores") }},
            list_min(step_scores),
            list_product(list_sort(step_scores)),
            {% for last in [1, 2, 4, 8] %}
                {% set start = "greatest(len(step_scores) - " ~ (last - 1) ~ ", 1)" %}
                {{ mean_of("list_slice(step_scores, " ~ start ~ ", -1)") }}{{ "," if not loop.last }}
            {% endfor %}
        ]) as aggregate_score
    from scores
),

sampled as (
    select
        dataset,
        task,
        prompt_id,
        response_id,
        judge,
        aggregation,
        worth,
        list(aggregate_score order by sample) as by_sample
    from aggregated
    group by all
    having count(aggregate_score) > 0
),

sample_counts as (
    select dataset, task, judge, aggregation, unnest(range(1, max(len(by_sample)) + 1)) as samples
    from sampled
    group by dataset, task, judge, aggregation
),

-- An unusable sample uses up one of the first k, as it would use up a call.
averaged as (
    select
        {{ judged }},
        prompt_id,
        worth,
        list_filter(list_slice(by_sample, 1, samples), lambda score: score is not null) as usable,
        {{ mean_of("usable") }} as mean_score
    from sampled
    inner join sample_counts using (dataset, task, judge, aggregation)
    where len(usable) > 0
),

ranked as materialized (
    select
        {{ judged }},
        prompt_id,
        worth,
        count(*) over pool as size,
        {% for name, column in [("score", "mean_score"), ("worth", "worth")] %}
            rank() over (pool order by {{ column }}) - 1 as below_by_{{ name }},
            count(*) over (partition by {{ judged }}, prompt_id, {{ column }})
                as tied_by_{{ name }}{{ "," if not loop.last }}
        {% endfor %}
    from averaged
    window pool as (partition by {{ judged }}, prompt_id)
),

draw_sizes as (
    select * from (
        select {{ judged }}, unnest(range(1, max(size) + 1)) as n from ranked group by {{ judged }}
    )
    where n <= 16 or bit_count(n) = 1
),

-- Candidates with equal scores share the pick equally.
expected as (
    select
        {{ judged }},
        prompt_id,
        n,
        sum(worth * {{ chance_on_top("below_by_score", "tied_by_score", "size", "n") }} / tied_by_score) as value,
        sum(worth * {{ choose("below_by_score", "n - 1") }} / {{ choose("size", "n") }}) as value_strict,
        avg(worth) as random,
        sum(worth * {{ chance_on_top("below_by_worth", "tied_by_worth", "size", "n") }} / tied_by_worth) as oracle
    from ranked
    inner join draw_sizes using ({{ judged }})
    where n <= size
    group by all
),

pools as (
    select dataset, task, prompt_id, measure, count(*) as known from candidates group by all
),

scored as (
    select distinct {{ judged }}, prompt_id, size from ranked
)

select
    {{ judged }},
    prompt_id,
    n,
    prompts.source,
    pools.measure,
    pools.known - coalesce(scored.size, 0) as unscored,
    expected.value,
    expected.value_strict,
    expected.random,
    expected.oracle
from draw_sizes
inner join pools using (dataset, task)
inner join prompts using (dataset, task, prompt_id)
left join scored using ({{ judged }}, prompt_id)
left join expected using ({{ judged }}, prompt_id, n)
