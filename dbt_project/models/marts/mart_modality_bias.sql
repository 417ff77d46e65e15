select
    dataset,
    task,
    judge,
    pairs_with as image_preferred_pairs,
    pairs_without as text_preferred_pairs,
    accuracy_with as image_preferred_accuracy,
    accuracy_without as text_preferred_accuracy,
    gap,
    ci_low,
    ci_high
from {{ ref("mart_gaps") }}
where feature = 'image' and basis = 'strict'
