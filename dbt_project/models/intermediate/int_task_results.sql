with results as (
    select * from {{ ref("fct_pair_results") }}
    where is_current and label is not null
),

tasks as (
    select * from {{ ref("mart_datasets") }}
),

shares as (
    {{ clustered_share(ref("int_scored_pairs"), ["dataset", "task", "judge"]) }}
),

rates as (
    select
        dataset,
        task,
        judge,
        sum(for_a + for_b + for_tie) / sum(slots) as answer_rate,
        sum(for_tie) / sum(slots) as tie_rate,
        sum(correct + if(label = 'tie', 0, for_tie / 2)) / sum(slots) as accuracy_half_ties,
        count(forward_entry) + count(reverse_entry) as entries,
        {{ count_where("forward_entry = label") }} + {{ count_where("reverse_entry = label") }} as right_entries,
        count(price_usd) as priced_pairs,
        sum(price_usd) as price_usd,
        count(latency_s) as timed_pairs,
        sum(latency_s) as latency_s,
        {{ count_where("input_truncated") }} as truncated_inputs
    from {{ ref("int_scored_pairs") }}
    group by all
),

not_attempted as (
    select
        dataset,
        task,
        judge,
        {{ total("unsupported") }} as unsupported,
        {{ total("errors") }} as errors,
        {{ count_where("not is_scored") }} as own_labels
    from results
    group by all
)

select
    dataset,
    task,
    judge,
    tasks.labelled_pairs,
    coalesce(shares.pairs, 0) as pairs,
    coalesce(shares.pairs, 0) / tasks.labelled_pairs as coverage,
    shares.share,
    shares.squares,
    shares.prompts,
    rates.* exclude (dataset, task, judge),
    not_attempted.* exclude (dataset, task, judge)
from not_attempted
inner join tasks using (dataset, task)
left join shares using (dataset, task, judge)
left join rates using (dataset, task, judge)
