with shown as (
    select
        judge,
        judge_version,
        from_json(unnest(json_extract(settings, '$.worked_examples[*].hashes')), '["text"]') as content_hashes
    from {{ source("lake", "judges") }}
),

responses as (
    select * from {{ ref("fct_responses") }}
)

-- By content, so that an example is known under any id and in any dataset.
select distinct pairs.pair_key, versions.version_key
from shown
inner join {{ ref("fct_prompts") }} as prompts on prompts.content_hash = list_extract(content_hashes, 1)
inner join {{ ref("int_pairs") }} as pairs using (dataset, prompt_id)
inner join {{ ref("int_versions") }} as versions using (dataset, judge, judge_version)
inner join responses as a on pairs.dataset = a.dataset and pairs.response_a_id = a.response_id
inner join responses as b on pairs.dataset = b.dataset and pairs.response_b_id = b.response_id
where list_sort([a.content_hash, b.content_hash]) = list_sort(list_slice(content_hashes, 2, 3))
