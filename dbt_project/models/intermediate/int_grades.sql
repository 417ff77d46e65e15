{{ config(materialized="parquet") }}

{% set grader = "dataset, criterion, judge, judge_version" %}

with samples as (
    select dataset, response_id, judge, judge_version, criterion, status, score
    from {{ ref("fct_scores") }}
    where step is null and criterion != 'overall'
    union all
    select dataset, response_id, judge, judge_version, 'overall' as criterion, status, score
    from {{ ref("fct_response_scores") }}
),

given_cuts as (
    select unnest(map_keys(cuts)) as judge, unnest(map_values(cuts)) as given_cut
    from (
        select cast(cast(value as json) as map (varchar, double)) as cuts
        from {{ source("lake", "settings_or_defaults") }}
        where name = 'graders.cuts'
    )
),

averaged as (
    select
        dataset,
        response_id,
        criterion,
        judge,
        judge_version,
        -- A metric such as BLEU tells responses apart by scores that rounding would make 0.
        if(
            min(samples.score) = max(samples.score) and abs(max(samples.score)) < 1e-6,
            max(samples.score),
            {{ steady("avg(samples.score)") }}
        ) as score,
        bool_and(samples.score in (0, 1)) as is_zero_or_one
    from samples
    where {{ is_attempt() }}
    group by all
),

-- A grade is the mean of its samples, so it costs them all.
prices as (
    select dataset, response_id, judge, judge_version, avg(price_usd) * count(*) as price_usd
    from {{ ref("int_response_costs") }}
    group by all
),

graded_on as (
    select dataset, judge, list(distinct criterion) as criteria from {{ ref("fct_scores") }} group by all
),

labelled_on as (
    select dataset, list(distinct criterion) as labelled from {{ ref("int_human_grades") }} group by all
),

asked_about as (
    select judge, list(trim(json_extract_string(settings, '$.criterion')) order by versions_ago) as texts
    from {{ ref("dim_judges") }}
    group by all
),

-- A judge with one score is measured on the criterion that it was asked about, or else on each that has labels.
criteria as (
    select dataset, judge, unnest(if(len(matching) > 0, matching[1:1], labelled)) as measured_on
    from (
        select *, list_filter(texts, lambda asked_text: list_contains(labelled, asked_text)) as matching
        from graded_on
        inner join labelled_on using (dataset)
        inner join asked_about using (judge)
        where graded_on.criteria = ['overall']
    )
),

named as (
    select
        averaged.* replace (coalesce(criteria.measured_on, averaged.criterion) as criterion),
        scales.low,
        scales.high,
        prices.price_usd
    from averaged
    left join {{ ref("stg_judge_criteria") }} as scales using (judge, judge_version, criterion)
    left join prices using (dataset, response_id, judge, judge_version)
    left join criteria using (dataset, judge)
),

seen as (
    select
        {{ grader }},
        min(score) as least_score,
        max(score) as greatest_score,
        -- On a scale such as 1 to 5, scores that all happen to be 1 are no passes.
        bool_and(is_zero_or_one) is not false and coalesce(max(high) = 1, true) as is_binary
    from named
    group by all
),

graded as (
    select
        named.*,
        responses.prompt_id,
        responses.task,
        responses.generator,
        prompts.cluster_id,
        people.human,
        people.human_passes,
        -- A judge is not scored on the labels that it made.
        coalesce(not people.is_withheld and not list_contains(people.labelled_by, named.judge), false) as is_labelled,
        {{ is_choosing("prompts.cluster_id") }} as is_choosing,
        prompts.is_held_out,
        seen.is_binary,
        {{ on_unit_scale("score", "low", "high", "least_score", "greatest_score") }} as scaled_score
    from named
    inner join seen using ({{ grader }})
    inner join {{ ref("fct_responses") }} as responses using (dataset, response_id)
    inner join {{ ref("fct_prompts") }} as prompts using (dataset, prompt_id)
    left join {{ ref("int_human_grades") }} as people using (dataset, response_id, criterion)
),

middles as (
    select {{ grader }}, min(score) as middle from graded
    where scaled_score >= 0.5
    group by all
),

per_score as (
    select
        {{ grader }},
        score,
        {{ count_where("human_passes") }} as passes,
        {{ count_where("not human_passes") }} as fails
    from graded
    where is_labelled and is_choosing
    group by all
),

-- An unusable reply is wrong at every cut.
merits as (
    select
        *,
        sum(if(score is null, 0, passes)) over from_the_top / nullif(sum(passes) over same, 0)
        + (sum(if(score is null, 0, fails)) over from_the_bottom - fails) / nullif(sum(fails) over same, 0) as merit
    from per_score
    window
        same as (partition by {{ grader }}),
        from_the_top as (partition by {{ grader }} order by score desc),
        from_the_bottom as (partition by {{ grader }} order by score)
),

chosen_cuts as (
    select {{ grader }}, first(score order by {{ steady("merit") }} desc, score asc) as chosen_cut
    from merits
    where score is not null and merit is not null
    group by all
),

cut as (
    select
        *,
        case
            when given_cut is not null then 'given'
            when is_binary then 'none'
            when chosen_cut is not null then 'chosen'
            else 'middle'
        end as cut_origin,
        case cut_origin
            when 'given' then given_cut
            when 'chosen' then chosen_cut
            when 'middle' then middle
        end as cut
    from graded
    left join given_cuts using (judge)
    left join chosen_cuts using ({{ grader }})
    left join middles using ({{ grader }})
)

select
    dataset,
    task,
    prompt_id,
    cluster_id,
    response_id,
    generator,
    criterion,
    judge,
    judge_version,
    score,
    scaled_score,
    cut,
    cut_origin,
    if(cut_origin in ('given', 'chosen'), score >= cut, scaled_score >= 0.5) as judge_passes,
    human,
    human_passes,
    is_labelled,
    case
        when not is_labelled or (cut_origin = 'chosen' and is_choosing) then null
        when human_passes then if(judge_passes, 'true_pass', 'false_fail')
        else if(not judge_passes, 'true_fail', 'false_pass')
    end as cell,
    price_usd,
    low,
    high,
    is_held_out,
    versions.version_key,
    versions.is_current
from cut
inner join {{ ref("int_versions") }} as versions using (dataset, judge, judge_version)
