with graded as (
    select dataset, judge, list(distinct criterion) as criteria from {{ ref("fct_scores") }} group by all
),

labelled as (
    select dataset, list(distinct criterion) as labelled from {{ ref("int_human_grades") }} group by all
),

asked as (
    select judge, list(trim(json_extract_string(settings, '$.criterion')) order by versions_ago) as texts
    from {{ ref("dim_judges") }}
    group by all
)

select
    dataset,
    judge,
    coalesce(
        list_filter(texts, lambda asked_text: list_contains(labelled, asked_text))[1],
        if(len(labelled) = 1, labelled[1], 'overall')
    ) as measured_on
from graded
inner join labelled using (dataset)
inner join asked using (judge)
where criteria = ['overall']
