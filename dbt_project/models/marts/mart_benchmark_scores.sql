{{ config(tags="needs_benchmarks") }}

with mmrb2_tasks as (
    select dataset, task, versions.judge, right_entries, entries
    from {{ ref("int_part_results") }}
    inner join {{ ref("int_parts") }} using (part_key)
    inner join {{ ref("int_versions") }} as versions using (dataset, version_key)
    semi join (select * from {{ ref("fct_prompts") }} where benchmark = 'mmrb2') using (dataset, task)
    where subset = 'whole' and basis = 'strict' and entries > 0
),

of_judges as (
    select * from {{ ref("int_rewardbench_scores") }}

    union all by name

    -- MMRB2's overall score pools the verdicts of all tasks.
    select
        dataset,
        'mmrb2' as benchmark,
        judge,
        coalesce(task, 'overall') as metric,
        if(task is null, 0, 1) as level,
        100 * sum(right_entries) / sum(entries) as value,
        sum(entries) as items
    from mmrb2_tasks
    group by dataset, judge, rollup (task)
),

of_generators as (
    select * from {{ ref("int_rubric_scores") }}
    union all by name
    select *, 'unigenbench' as benchmark from {{ ref("int_unigenbench_scores") }}
),

scores as (
    select *, judge as subject, 'judge' as subject_kind from of_judges
    union all by name
    select *, generator as subject, 'generator' as subject_kind from of_generators
)

select
    dataset,
    benchmark,
    subject,
    subject_kind,
    judge,
    metric,
    level,
    {{ steady("value") }} as value,
    cast(items as bigint) as items
from scores
