"""Probes, checks for drift, and the judges that fail a quality check."""

from judgelake.advice.decisions.watching import DriftTest, Probe
from judgelake.warehouse.marts import Marts

# An alarm stands until a later check against the same snapshot finds the judge as it was.
_CHANGED = """
    with checks as (
        select judge, judge_version, baseline, check_number, min(checked_at) as checked_at,
            bool_or(has_drifted) as has_drifted
        from mart_drift where dataset = $dataset and has_drifted is not null group by all
    ),
    alarms as (
        from checks
        qualify bool_and(has_drifted) over (partition by judge, judge_version, baseline order by check_number desc)
    )
    select if($of_versions, judge || '@' || judge_version, judge) as name, strftime(min(checked_at), '%Y-%m-%d') as day
    from alarms left join (from dim_dataset_judges where dataset = $dataset) using (judge, judge_version)
    where $of_versions or is_current is not false group by all order by all"""
PROBES = """(
    select probes.*, coalesce(probes.judge_version != current.judge_version, false) as is_outdated
    from mart_probes as probes
    left join (from dim_dataset_judges where is_current) as current using (dataset, judge))"""
WORST_FIRST = "is_outdated, result != 'fail', rate - limit_rate desc, judge, task, probe, criterion"


def read_changed(marts: Marts, of_versions: bool = False) -> dict[str, str]:
    """The current judges that have changed, each with the day of the first alarm. A new snapshot does not undo that.

    With `of_versions`, every such version, as NAME@VERSION.
    """
    return {row["name"]: row["day"] for row in marts.arrow(_CHANGED, of_versions=of_versions).to_pylist()}


def read_unusable(marts: Marts) -> dict[str, float]:
    """The judges that fail the check of their replies, each with the share that were of no use."""
    query = "select judge, unusable_share from mart_usable_replies where dataset = $dataset and fails_check order by 1"
    return {row["judge"]: row["unusable_share"] for row in marts.arrow(query).to_pylist()}


def read_probes(marts: Marts) -> tuple[Probe, ...]:
    """The worst first."""
    return marts.records(Probe, PROBES, WORST_FIRST)


def read_drift(marts: Marts, **equal: str | int) -> tuple[DriftTest, ...]:
    return marts.records(DriftTest, "mart_drift", "checked_at, judge, criterion", **equal)
