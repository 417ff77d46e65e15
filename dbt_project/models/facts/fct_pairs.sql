with prompts as (
    select * from {{ ref("fct_prompts") }}
),

responses as (
    select * from {{ ref("fct_responses") }}
),

rated as (
    select * from {{ ref("int_labels_from_ratings") }}
),

-- People's labels go before a model's.
pairs as (
    select
        given.* replace (
            {% for column in ["label", "label_origin", "labelled_by"] %}
                if(given.label_origin = 'model' and people.label is not null, null, given.{{ column }}) as {{ column }},
            {% endfor %}
        )
    from {{ source("lake", "dataset_pairs") }} as given
    left join (select * from rated where origin = 'human') as people using (dataset, pair_id)
),

withheld as (
    select distinct dataset, pair_id from {{ ref("int_draws") }}
    where is_withheld
)

select
    pairs.dataset,
    pairs.pair_id,
    pairs.prompt_id,
    prompts.task,
    pairs.source,
    pairs.category,
    pairs.role,
    if(withheld.pair_id is null, coalesce(pairs.label, rated.label), null) as label,
    if(withheld.pair_id is null, coalesce(pairs.label_origin, if(rated.label is null, null, rated.origin)), null)
        as label_origin,
    pairs.label as given_label,
    pairs.labelled_by,
    case
        when coalesce(pairs.label, rated.label) is not null then if(withheld.pair_id is null, null, 'disputed')
        when pairs.easy_side is not null and coalesce(rated.dropped_by = 'too_few_raters', true) then 'easy'
        else coalesce(rated.dropped_by, 'unrated')
    end as no_label_reason,
    pairs.easy_side,
    coalesce(rated.raters, 0) as raters,
    rated.mean_rating,
    rated.majority as majority_vote,
    case
        when abs(rated.mean_rating - 3.5) >= 2 then 'strong'
        when abs(rated.mean_rating - 3.5) >= 1 then 'moderate'
        when rated.mean_rating is not null then 'slight'
    end as preference_strength,
    case a.generator = b.generator when true then 'same' when false then 'different' end as generators,
    pairs.response_a_id,
    pairs.response_b_id,
    a.generator as generator_a,
    b.generator as generator_b,
    a.characters as characters_a,
    b.characters as characters_b,
    a.images as images_a,
    b.images as images_b,
    prompts.has_content and a.content_hash is not null and b.content_hash is not null as has_content,
    prompts.cluster_id,
    prompts.is_held_out,
    if(withheld.pair_id is null, null, coalesce(pairs.label, rated.label)) as disputed_label,
    cast(cast(pairs.slices as json) as map (varchar, varchar)) as slices
from pairs
inner join prompts on pairs.dataset = prompts.dataset and pairs.prompt_id = prompts.prompt_id
inner join responses as a on pairs.dataset = a.dataset and pairs.response_a_id = a.response_id
inner join responses as b on pairs.dataset = b.dataset and pairs.response_b_id = b.response_id
left join rated on pairs.dataset = rated.dataset and pairs.pair_id = rated.pair_id
left join withheld on pairs.dataset = withheld.dataset and pairs.pair_id = withheld.pair_id
