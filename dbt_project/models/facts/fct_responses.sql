with responses as (
    select * from {{ source("lake", "responses") }}
),

prompts as (
    select * from {{ ref("fct_prompts") }}
),

measured as (
    select
        *,
        list_sum(list_transform(content, lambda part: if(part.kind = 'text', length(part.value), 0))) as characters,
        len(list_filter(content, lambda part: part.kind = 'image')) as images,
        len(list_filter(content, lambda part: part.kind = 'image' and part.sha256 is null)) as absent_images
    from responses
)

select
    dataset,
    measured.response_id,
    prompt_id,
    prompts.task,
    measured.role,
    measured.generator,
    measured.correct,
    measured.quality,
    measured.label_origin,
    cast(if(measured.content is null, null, coalesce(measured.characters, 0)) as bigint) as characters,
    measured.images,
    measured.absent_images,
    measured.content_hash
from measured
inner join prompts using (dataset, prompt_id)
