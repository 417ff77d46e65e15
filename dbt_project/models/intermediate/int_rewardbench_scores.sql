with measured as (
    select *, 'rewardbench' as benchmark from {{ ref("int_rewardbench1_subsets") }}
    union all
    select *, 'rewardbench2' as benchmark from {{ ref("int_rewardbench2_subsets") }}
),

reported as (
    select * from {{ source("lake", "reported_scores") }}
),

weights as (
    select * from {{ ref("rewardbench_subsets") }}
),

-- A published summary stands only where the lake has nothing to measure.
subsets as (
    select * from measured
    where value is not null
    union all by name
    select dataset, judge, subset, value, benchmark from reported
    anti join measured using (dataset, judge, subset)
),

sections as (
    select
        subsets.dataset,
        benchmark,
        subsets.judge,
        weights.section,
        sum(subsets.value * weights.weight) / sum(weights.weight) as value,
        sum(subsets.items) as items,
        weights.section = 'Prior Sets' as is_prior
    from subsets
    inner join weights using (benchmark, subset)
    group by all
),

-- Without every section there is no overall score. The prior sets are optional, and weigh half.
overall as (
    select
        dataset,
        benchmark,
        judge,
        sum(value * if(is_prior, 1, 2)) / sum(if(is_prior, 1, 2)) as value,
        sum(items) as items
    from sections
    group by all
    having {{ count_where("not is_prior") }} = if(benchmark = 'rewardbench', 4, 6)
)

select dataset, benchmark, judge, 'overall' as metric, 0 as level, value, items from overall
union all
select dataset, benchmark, judge, section as metric, 1 as level, value, items from sections
union all
select dataset, benchmark, judge, subset as metric, 2 as level, value, items from subsets
where benchmark = 'rewardbench'
