{{ config(tags="needs_checklists") }}

with people as (
    select dataset, response_id, criterion, step, median(position) >= any_value(settings.human_cut) as human_passes
    from {{ ref("int_marks") }}
    cross join {{ ref("stg_settings") }} as settings
    where step is not null
    group by all
),

-- A checklist may be the judge's only criterion, under another name than the labels have for it.
marks as (
    select
        dataset,
        response_id,
        judge,
        judge_version,
        criterion as asked_as,
        step,
        avg(score) as mark,
        min(criterion) over same_judge = max(criterion) over same_judge as is_only
    from {{ ref("fct_scores") }}
    where step is not null
    group by dataset, response_id, judge, judge_version, criterion, step
    window same_judge as (partition by dataset, judge, judge_version)
),

checklists as (
    select dataset, prompt_id, json_extract_string(metadata, '$.checklist[*]') as questions
    from {{ source("lake", "split_prompts") }}
)

select
    grades.dataset,
    grades.task,
    grades.prompt_id,
    grades.response_id,
    grades.criterion,
    people.step,
    checklists.questions[people.step] as question,
    grades.judge,
    grades.judge_version,
    grades.is_current,
    people.human_passes,
    marks.mark,
    -- A judge that gives one score for the whole response says the same of each question.
    coalesce(marks.mark >= 0.5, grades.judge_passes) as judge_passes
from {{ ref("int_grades") }} as grades
inner join people using (dataset, response_id, criterion)
inner join checklists using (dataset, prompt_id)
left join marks
    on
        (marks.dataset, marks.response_id, marks.step) = (grades.dataset, grades.response_id, people.step)
        and (marks.judge, marks.judge_version) = (grades.judge, grades.judge_version)
        and (marks.is_only or marks.asked_as = grades.criterion)
where grades.is_labelled
