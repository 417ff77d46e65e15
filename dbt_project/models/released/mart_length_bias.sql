select
    dataset,
    task,
    judge,
    pairs_with as longer_preferred_pairs,
    pairs_without as shorter_preferred_pairs,
    accuracy_with as longer_preferred_accuracy,
    accuracy_without as shorter_preferred_accuracy,
    gap,
    ci_low,
    ci_high
from {{ ref("mart_gaps") }}
where feature = 'length' and basis = 'strict'
