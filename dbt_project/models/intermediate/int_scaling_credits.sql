{{ config(materialized="view") }}

with items as (
    select * from {{ ref("int_items") }}
),

every_slot as not materialized (
    {% for order in ["forward", "reverse"] %}
        select
            pair_key,
            version_key,
            items.task,
            items.cluster_key,
            items.is_a,
            items.is_tie,
            is_pointwise,
            {{ order }}_attempts as attempts,
            forward_attempts + reverse_attempts - attempts as other_attempts,
            if(items.is_a, {{ order }}_votes_a, {{ order }}_votes_b) as right_votes,
            if(items.is_a, {{ order }}_votes_b, {{ order }}_votes_a) as wrong_votes,
            {{ order }}_votes_tie as tie_votes
        from {{ ref("int_outcomes") }}
        inner join items using (pair_key)
        where is_current and is_scored and attempts > 0
        {{ "union all" if not loop.last }}
    {% endfor %}
),

-- Of two numbers of samples that are equally common, the smaller keeps more slots.
usual as materialized (
    select task, version_key, attempts as usual_samples
    from every_slot
    where not is_tie
    group by task, version_key, attempts
    qualify row_number() over (partition by task, version_key order by count(*) desc, attempts asc) = 1
),

slots as not materialized (
    select *, if(other_attempts >= usual_samples, 0.5, 1) as share_of_pair
    from every_slot
    inner join usual using (task, version_key)
    where attempts >= usual_samples
),

tallies as (
    select attempts, right_votes, wrong_votes, tie_votes, unnest(range(1, max(usual_samples) + 1)) as k
    from slots
    where not is_pointwise
    group by attempts, right_votes, wrong_votes, tie_votes
),

-- Every way to draw k samples: i right votes, j wrong ones, and the rest without a vote.
draws as (
    select
        tallies.*,
        rights.i,
        wrongs.j
    from tallies
    cross join unnest(range(least(tallies.right_votes, tallies.k) + 1)) as rights (i)
    cross join unnest(range(least(tallies.wrong_votes, tallies.k - rights.i) + 1)) as wrongs (j)
),

expected as materialized (
    select
        attempts,
        right_votes,
        wrong_votes,
        tie_votes,
        k,
        attempts - right_votes - wrong_votes as no_votes,
        least(1, sum(
            {{ choose("right_votes", "i") }} * {{ choose("wrong_votes", "j") }} * {{ choose("no_votes", "k - i - j") }}
            / {{ choose("attempts", "k") }} * {{ vote_credit("i - j", "i + j") }}
        )) as credit,
        -- The chance that no sample drawn picks a side, and at least one says tie.
        ({{ choose("no_votes", "k") }} - {{ choose("no_votes - tie_votes", "k") }}) / {{ choose("attempts", "k") }}
            as says_tie
    from draws
    group by attempts, right_votes, wrong_votes, tie_votes, k
),

running_means as (
    select
        pairs.pair_key,
        versions.version_key,
        row_number() over so_far as k,
        {% for side in ["a", "b"] %}
            list(score_{{ side }}) filter (where status = 'ok') over so_far as scores_{{ side }},
        {% endfor %}
        sign({{ mean_of("scores_a") }} - {{ mean_of("scores_b") }}) as lead_of_a
    from {{ ref("int_pointwise_samples") }}
    inner join {{ ref("int_pairs") }} as pairs using (dataset, pair_id)
    inner join {{ ref("int_versions") }} as versions using (dataset, judge, judge_version)
    where {{ is_attempt() }}
    window so_far as (partition by pairs.pair_key, versions.version_key order by sample)
)

{% set slot = "pair_key, version_key, task, cluster_key, is_tie, share_of_pair, k" %}

select {{ slot }}, credit, says_tie
from slots
inner join expected using (attempts, right_votes, wrong_votes, tie_votes)
where not is_pointwise and k <= usual_samples
union all
select {{ slot }}, if(lead_of_a = if(is_a, 1, -1), 1, 0) as credit, if(lead_of_a = 0, 1, 0) as says_tie
from running_means
inner join slots using (pair_key, version_key)
where k <= usual_samples
