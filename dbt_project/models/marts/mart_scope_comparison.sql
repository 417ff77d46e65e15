with differences as (
    select * from {{ ref("int_task_differences") }}
),

scopes as (
    select * from {{ ref("mart_scopes") }}
),

averaged as (
    select
        dataset,
        scopes.scope,
        judge_a,
        judge_b,
        {{ mean_over_tasks("difference") }},
        {{ steady("avg(accuracy_a)") }} as accuracy_a,
        {{ steady("avg(accuracy_b)") }} as accuracy_b,
        round(
            sum(error_correlation * differences.pairs)
            / sum(differences.pairs) filter (where error_correlation is not null),
            10
        ) as error_correlation,
        sum(agreed) / sum(compared) as agreement,
        (sum(a_said_1) * sum(b_said_1) + sum(a_said_2) * sum(b_said_2) + sum(a_said_3) * sum(b_said_3))
        / pow(sum(compared), 2) as by_chance
    from differences
    inner join scopes using (dataset, task)
    group by all
),

tested as (
    select
        *,
        sqrt({{ variance() }}) as standard_error,
        difference / nullif(standard_error, 0) as t,
        prompts - 1 as df,
        -- sqlfluff cannot parse the lambda with two parameters in t_p_value.
        case  -- noqa: PRS
            when difference = 0 then 1
            -- Every prompt differs by the same amount, which leaves a sign test.
            when standard_error = 0 then pow(0.5, df)
            when t is not null then {{ t_p_value("t", "df") }}
        end as p_value
    from averaged
),

stepped as (
    select
        *,
        count(p_value) over (partition by dataset, scope)
        - rank() over (partition by dataset, scope order by p_value nulls last) + 1 as holm_factor
    from tested
)

select
    dataset,
    scope,
    judge_a,
    judge_b,
    pairs,
    prompts,
    accuracy_a,
    accuracy_b,
    difference,
    {{ t_interval("difference") }},
    {{ steady("p_value") }} as p_value,
    if(
        stepped.p_value is null,
        null,
        {{ steady("least(1, max(stepped.p_value * holm_factor) over smaller_p)") }}
    ) as p_adjusted,
    -- The standard error falls with the root of the pairs. 0.8416 is the deviate for an 80% chance.
    case
        when p_adjusted >= 0.05 and difference != 0 and standard_error > 0
            then greatest(1, try_cast(ceil(pairs
                * (pow(({{ normal_deviate("0.025 / holm_factor") }} + 0.8416) / t, 2) - 1)) as bigint))
    end as more_pairs_needed,
    agreement,
    {{ steady("(agreement - by_chance) / nullif(1 - by_chance, 0)") }} as kappa,
    error_correlation
from stepped
window smaller_p as (partition by dataset, scope order by stepped.p_value)
