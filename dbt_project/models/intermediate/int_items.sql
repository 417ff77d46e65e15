with pairs as (
    select * from {{ ref("int_pairs") }}
    where label is not null
),

attempts as (
    select versions.dataset, pairs.task, version_key, pair_key, pairs.cluster_key
    from {{ ref("int_outcomes") }}
    inner join {{ ref("int_versions") }} as versions using (version_key)
    inner join pairs using (pair_key)
    where versions.may_contend and is_scored and slots > 0
),

-- A judge tried on a handful of prompts would leave nothing in common, so it has no say.
tried_enough as (
    select version_key from attempts
    group by version_key
    having count(distinct cluster_key) >= 30
),

-- Nor has one on a task that it did not take.
with_a_say as (
    select version_key, task, count(*) over (partition by dataset, task) as judges
    from attempts
    semi join tried_enough using (version_key)
    group by dataset, task, version_key
),

common as (
    select pair_key
    from attempts
    inner join with_a_say using (version_key, task)
    group by all
    having count(*) = max(with_a_say.judges)
)

select
    dataset,
    task,
    pair_key,
    cluster_key,
    label = 'A' as is_a,
    label = 'tie' as is_tie,
    -- 1 where the better response has more, -1 where the worse has, and otherwise 0.
    {% for feature, column in [("length", "characters_{}"), ("image", "sign(images_{})")] %}
        coalesce(sign({{ column.format("a") }} - {{ column.format("b") }}), 0)
        * case label when 'A' then 1 when 'B' then -1 else 0 end as {{ feature }}_lead,
    {% endfor %}
    is_held_out,
    common.pair_key is not null as is_common,
    {{ is_choosing("cluster_id") }} as is_choosing,
    cast(md5_number_lower('fold ' || cluster_id) % 5 as tinyint) as fold,
    {{ lot("pair_id") }} as lot
from pairs
left join common using (pair_key)
