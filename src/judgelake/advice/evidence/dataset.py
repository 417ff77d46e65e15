"""What a dataset holds."""

from judgelake.advice.decisions.dataset import Dataset, Draw, Task, Version
from judgelake.warehouse.marts import Marts
from judgelake.warehouse.reader import details

_VERSIONS = """(
    select here.*, kind,
        mode != 'pairwise' or not (is_prompted or kind = 'imported')
            or (settings ->> 'allow_ties') is not distinct from 'true' as may_say_tie
    from dim_dataset_judges as here join dim_judges using (judge, judge_version))"""
_LABELLED = """
    select criterion, count(distinct response_id) as responses from (
        select lower(criterion) as criterion, response_id from fct_human_ratings
        where dataset = $dataset and response_id is not null and rating is not null
        union all select 'overall', response_id from fct_responses where dataset = $dataset and correct is not null
    ) group by all order by all"""
_A_GRADE = """
    select 1 from fct_human_ratings
    where dataset = $dataset and response_id is not null and is_on_scale and rating not in (scale_low, scale_high)
        and coalesce(lower(criterion) = lower($criterion), true)
    limit 1"""
_COUNTS = """
    select
        (select count(*) from fct_responses where dataset = $dataset) as responses,
        exists (from fct_responses where dataset = $dataset and label_origin = 'model')
            or exists (from fct_human_ratings where dataset = $dataset and label_origin = 'model' and pair_id is null)
            as has_model_labelled_responses,
        exists (from mart_grader_pass_rates where dataset = $dataset and unlabelled > 0) as has_unlabelled_grades,
        exists (from mart_best_of_n where dataset = $dataset and n > 1) as has_best_of_n,
        exists (from mart_benchmark_scores where dataset = $dataset)
            or exists (from mart_best_of_n where dataset = $dataset)
            or exists (from mart_knockout where dataset = $dataset) as has_other_results"""


def read_dataset(marts: Marts) -> Dataset:
    [counts] = marts.arrow(_COUNTS).to_pylist()
    return Dataset(
        name=marts.dataset,
        tasks=marts.records(Task, "mart_datasets", "task"),
        versions=marts.records(Version, _VERSIONS, "judge, versions_ago"),
        draws=marts.records(Draw, "mart_draws", "draw"),
        labelled_responses={row["criterion"]: row["responses"] for row in marts.arrow(_LABELLED).to_pylist()},
        rating_cut=_rating_cut(marts) if has_grades(marts) else None,
        **counts,
    )


def has_grades(marts: Marts, criterion: str | None = None) -> bool:
    """Whether the labels of single responses say more than pass or fail."""
    return bool(marts.values(_A_GRADE, criterion=criterion))


def _rating_cut(marts: Marts) -> float:
    return float((details(marts.warehouse) or {})["settings"]["graders.human_cut"])
