with prompts as (
    select * from {{ source("lake", "prompts") }}
)

select
    dataset,
    prompt_id,
    task,
    source,
    category,
    benchmark,
    len(list_filter(content, lambda part: part.kind = 'image' and part.sha256 is null)) as absent_images,
    content_hash,
    content_hash is not null as has_content
from prompts
