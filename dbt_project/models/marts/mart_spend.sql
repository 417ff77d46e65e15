with calls as (
    select * from {{ ref("stg_calls") }}
),

unsettled as (
    select * from {{ source("lake", "unsettled_judges") }}
)

select
    dataset,
    judge,
    judge_version,
    count(*) as calls,
    {{ count_where("outcome = 'error'") }} as failed_calls,
    {{ count_where("may_be_billed and calls.cost_usd is null") }} as unpriced_calls,
    round(sum(calls.cost_usd), 9) as cost_usd,
    cast(sum(input_tokens) as bigint) as input_tokens,
    cast(sum(output_tokens) as bigint) as output_tokens,
    {{ count_where("input_truncated") }} as truncated_inputs,
    {{ count_where("images_converted") }} as calls_with_converted_images,
    unpriced_calls = 0 and judge not in (select unsettled.judge from unsettled) as is_complete,
    {{ count_where("is_batch") }} as batch_calls
from calls
group by dataset, judge, judge_version
