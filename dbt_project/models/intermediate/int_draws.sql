with draws as (
    select * from {{ source("lake", "draws") }}
),

pairs as (
    select * from {{ source("lake", "dataset_pairs") }}
),

rated as (
    select * from {{ ref("int_labels_from_ratings") }}
),

rated_on as (
    select dataset, response_id, lower(criterion) as criterion from {{ ref("fct_human_ratings") }}
    where response_id is not null and rating is not null
    union distinct
    select dataset, response_id, 'overall' as criterion from {{ ref("fct_responses") }}
    where correct is not null
),

-- A draw is as far along as its best-covered criterion. fct_generator_outcomes then looks at each one apart.
leading_criteria as (
    select dataset, criterion from rated_on
    semi join (select * from draws where is_drawn) using (dataset, response_id)
    group by dataset, criterion
    qualify row_number() over (partition by dataset order by count(*) desc, criterion asc) = 1
),

answered as (
    select dataset, pair_id, null as response_id from pairs
    where label is not null
    union all
    select dataset, pair_id, null as response_id from rated
    where dropped_by is distinct from 'too_few_raters'
    union all
    select dataset, null as pair_id, response_id from rated_on
    semi join leading_criteria using (dataset, criterion)
),

marked as (
    select
        draws.* exclude (run, seq),
        draws.pair_id is not null as is_of_pairs,
        draws.method != 'disagreement' as is_random,
        known.dataset is not null as is_answered
    from draws
    left join (select distinct * from answered) as known
        on
            draws.dataset = known.dataset
            and draws.pair_id is not distinct from known.pair_id
            and draws.response_id is not distinct from known.response_id
),

sized as (
    select
        *,
        draw = max(draw) over (partition by dataset, is_of_pairs, is_random) as is_latest,
        -- Labels that stop where the raters gave up are no longer a random sample.
        is_covered(avg(cast(is_answered as double)) filter (where is_drawn) over same_draw) as is_complete,
        is_covered(avg(cast(is_answered as double)) over same_draw) as is_all_answered
    from marked
    window same_draw as (partition by dataset, draw)
)

select
    *,
    -- Chosen for being hard, so its label would bias every figure but a gap. That ends once all have a label.
    is_drawn and not is_random and not is_all_answered
    and not bool_or(is_drawn and is_random) over (partition by dataset, pair_id, response_id) as is_withheld
from sized
