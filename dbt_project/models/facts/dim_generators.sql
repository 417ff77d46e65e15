{{ config(tags="needs_generators") }}

with arrived as (
    select
        dataset,
        generator,
        min(arrivals.run) as run,
        max(try_cast(json_extract_string(responses.metadata, '$.recorded_step') as bigint)) as last_step
    from {{ source("lake", "responses") }} as responses
    inner join {{ source("lake", "generator_arrivals") }} as arrivals using (dataset, generator)
    group by all
),

placed as (
    select
        *,
        dense_rank() over (partition by dataset order by last_step nulls first, if(last_step is null, run, 0)) as place
    from arrived
)

select
    dataset,
    generator,
    place,
    last_step,
    place > 1 and place = max(place) over (partition by dataset) and count(*) over (partition by dataset, place) = 1
        as is_newest
from placed
