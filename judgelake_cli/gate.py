"""Conditions on a judge that a team's CI can hold it to. What cannot be measured does not pass."""

from collections.abc import Iterator, Sequence
from typing import Any

from judgelake.errors import InputError, suggest
from judgelake.figures import interval, is_known, percent, points
from judgelake.warehouse.reader import Warehouse

PREVIOUS = "previous"
Verdict = tuple[bool, str]


def conditions(
    warehouse: Warehouse, judge: str, dataset: str, task: str | None, min_accuracy: float | None, rivals: Sequence[str]
) -> Iterator[Verdict]:
    judges = warehouse.sql("from dim_judges")
    if judge not in set(judges["judge"]):
        raise InputError(f'there is no judge "{judge}". {suggest(judge, set(judges["judge"]))}')
    names = [_rival(judges, judge, rival) for rival in rivals]
    scope = f"task:{task}" if task else "all"
    found = warehouse.sql("from mart_ranking where dataset = ? and scope = ? and judge = ?", [dataset, scope, judge])
    coverage = found["coverage"].iloc[0] if len(found) else 0
    if not len(found) or not is_known(found["rank"].iloc[0]):
        yield (
            False,
            f"{judge} covers {percent(coverage)} of the labelled pairs, and needs 95%. Judge the rest, or give --task.",
        )
        return
    if min_accuracy is not None:
        row = found.iloc[0]
        measured = f"{percent(row.accuracy)} ({interval(row.ci_low, row.ci_high)})"
        yield (
            row.accuracy >= min_accuracy,
            f"{judge} is {measured} accurate; the least allowed is {percent(min_accuracy)}.",
        )
    for name in names:
        yield _not_worse(warehouse, judge, name, dataset, task)


def _rival(judges: Any, judge: str, rival: str) -> str:
    names = dict(zip(judges["display_name"], judges["display_name"], strict=True))
    names |= dict(zip(judges["judge"] + "@" + judges["judge_version"], judges["display_name"], strict=True))
    earlier = judges[(judges["judge"] == judge) & (judges["versions_ago"] == 1)]["display_name"]
    if rival == PREVIOUS and rival not in names:
        if earlier.empty:
            raise InputError(f'"{judge}" has no earlier version in this lake.')
        return str(earlier.iloc[0])
    if rival not in names:
        raise InputError(f'there is no judge "{rival}". {suggest(rival, [*judges["display_name"], PREVIOUS])}')
    if names[rival] == judge:
        raise InputError(f"--against names the judge itself. For its earlier version, give --against {PREVIOUS}.")
    return str(names[rival])


def _not_worse(warehouse: Warehouse, judge: str, rival: str, dataset: str, task: str | None) -> Verdict:
    """The comparison was chosen beforehand, so its own p-value applies, not the one adjusted for all pairs."""
    found = warehouse.sql(
        """from mart_judge_comparison where dataset = $1 and task is not distinct from $2::text
        and judge_a = least($3, $4) and judge_b = greatest($3, $4) and ci_low is not null""",
        [dataset, task, judge, rival],
    )
    if found.empty:
        return False, f"{judge} and {rival} share too few pairs to compare."
    row = found.iloc[0]
    sign = 1 if row.judge_a == judge else -1
    low, high = sorted((sign * row.ci_low, sign * row.ci_high))
    worse = sign * row.difference < 0 and row.p_value < 0.05
    return not worse, (
        f"{judge} is {'' if worse else 'not '}significantly worse than {rival}: {points(sign * row.difference)} points "
        f"({interval(low, high, '')}; p = {row.p_value:.3g}) on {row.pairs:,} pairs."
    )
