with candidates as (
    select
        responses.*,
        count(*) over (partition by dataset, prompt_id) as size
    from {{ ref("fct_responses") }} as responses
    inner join {{ ref("fct_prompts") }} as prompts using (dataset, prompt_id)
    where prompts.benchmark = 'rewardbench2' and responses.role = 'candidate' and responses.correct is not null
),

scores as (
    select
        dataset,
        response_id,
        judge,
        {{ mean_of("list(score order by sample) filter (where status = 'ok')") }} as score
    from {{ ref("fct_response_scores") }}
    semi join candidates using (dataset, response_id)
    where is_current and {{ is_attempt() }}
    group by all
),

choices as (
    select * from {{ ref("fct_choices") }}
    semi join candidates using (dataset, prompt_id)
    where is_current and {{ is_attempt() }}
),

-- An unreadable rating loses to any other. In the Ties formula it is -1, as upstream.
scored as (
    select
        dataset,
        candidates.task as subset,
        candidates.prompt_id,
        scores.judge,
        candidates.correct,
        coalesce(scores.score, if(candidates.task = 'Ties', -1, cast('-infinity' as double))) as rating,
        rating = max(rating) over pool as is_top
    from candidates
    inner join scores using (dataset, response_id)
    window pool as (partition by dataset, candidates.prompt_id, scores.judge)
    qualify count(*) over pool = candidates.size
),

ranking_credits as (
    select
        choices.dataset,
        choices.judge,
        choices.task as subset,
        choices.prompt_id,
        avg(coalesce(choices.given_credit, cast(picked.correct as double), 1 / len(choices.shown))) as credit
    from choices
    left join candidates as picked on choices.dataset = picked.dataset and choices.picked_id = picked.response_id
    group by all
),

credits as (
    select dataset, judge, subset, prompt_id, avg(cast(correct as double)) as credit
    from scored
    anti join ranking_credits using (dataset, judge, prompt_id)
    where is_top
    group by all
    union all
    select * from ranking_credits
),

ties_rows as (
    select
        dataset,
        judge,
        regexp_extract(prompt_id, '(ref|tied):(.+)$', 1) as kind,
        regexp_extract(prompt_id, '(ref|tied):(.+)$', 2) as question,
        min(rating) filter (where correct) - max(rating) filter (where not correct) as gap,
        max(rating) filter (where correct) - min(rating) filter (where correct) as spread
    from scored
    where subset = 'Ties'
    group by dataset, judge, prompt_id
),

ties_questions as (
    select
        dataset,
        judge,
        count(*) as items,
        max(gap) filter (where kind = 'ref') as gap_ref,
        max(gap) filter (where kind = 'tied') as gap_tied,
        -- Null unless the question has both rows, which leaves it out of the last three means below.
        if(count(distinct kind) = 2, max(spread) filter (where kind = 'tied'), null) as tied_spread,
        least(gap_ref, gap_tied) as smaller_gap
    from ties_rows
    group by dataset, judge, question
)

select dataset, judge, subset, avg(credit) as value, count(*) as items
from credits
where subset != 'Ties'
group by all

union all

select
    dataset,
    judge,
    'Ties' as subset,
    0.3 * avg(cast(gap_tied > 0 as double))
    + 0.3 * avg(cast(gap_ref > 0 as double))
    + 0.2 * avg(cast(gap_tied > tied_spread as double))
    + 0.2 * avg(cast(smaller_gap > tied_spread as double))
    + 0.01 * avg(if(tied_spread = 0, sign(smaller_gap), tanh(smaller_gap / tied_spread - 1))) as value,
    {{ total("items") }} as items
from ties_questions
group by all
