"""The figures of one judge that a gate holds to a floor."""

from collections.abc import Mapping
from typing import Any

from judgelake.advice.decisions.gate import Floor
from judgelake.advice.decisions.judges import Coverage
from judgelake.advice.evidence.judges import Where, read_standings
from judgelake.stats.ranking import COVERAGE
from judgelake.warehouse.marts import Marts

_FEW_OF_A_CLASS = 10


def gated_scope(marts: Marts, task: str | None, basis: str | None) -> str:
    """Held-out prompts go first. No lake can know that a judge's prompt was not edited to fit the others."""
    if marts.has_held_out:
        return f"held_out:{task}" if task else "held_out"
    if task:
        return f"task:{task}"
    return "main" if basis and "main" in marts.scopes(basis) else "all"


def read_coverage(marts: Marts, where: Where, judge: str) -> Coverage:
    if where.basis:
        for standing in read_standings(marts, where, scope=where.scope, judge=judge):
            thin = _thin_tasks(marts, where, judge) if standing.rank is None else ()
            share = standing.coverage if standing.rank is not None or thin else min(standing.coverage, 0.5)
            return Coverage(share, thin, is_one_sided=standing.set_aside == "one_order")
        return Coverage(0)
    rows = _grader_rows(marts, where, judge)
    share = rows[where.scope]["label_coverage"] if where.scope in rows else 0
    scopes = [scope for scope in marts.graded_scopes(where.criterion) if scope.startswith(where.task_prefix)]
    thin_scopes = [scope for scope in scopes if scope not in rows or rows[scope]["label_coverage"] < COVERAGE]
    is_of_several = len(scopes) > 1 and ":" not in where.scope
    thin = tuple(scope.partition(":")[2] for scope in thin_scopes) if is_of_several else ()
    return Coverage(share, thin, where.criterion)


def _thin_tasks(marts: Marts, where: Where, judge: str) -> tuple[str, ...]:
    tasks = marts.decision(where.scope, where.basis).tasks
    own = {task: read_standings(marts, where, scope=where.task_prefix + task, judge=judge) for task in tasks}
    return tuple(task for task in tasks if all(standing.rank is None for standing in own[task]))


def read_floors(marts: Marts, where: Where, judge: str, least: Mapping[str, float]) -> list[Floor]:
    if where.basis:
        standings = read_standings(marts, where, scope=where.scope, judge=judge)
        return [
            Floor(name, lowest, each.value, each.low, each.high, each.prompts, each.items)
            for each in standings
            for name, lowest in least.items()
        ]
    row = _grader_rows(marts, where, judge).get(where.scope)
    return [_floor_of_grader(row, name, lowest) for name, lowest in least.items() if row]


def _floor_of_grader(row: dict[str, Any], name: str, least: float) -> Floor:
    passes, fails = row["true_pass"] + row["false_fail"], row["true_fail"] + row["false_pass"]
    rests_on = {"true_pass_rate": passes, "true_fail_rate": fails}.get(name, min(passes, fails))
    value, low, high = row[name], row[f"{name}_low"], row[f"{name}_high"]
    is_rare = rests_on < _FEW_OF_A_CLASS
    return Floor(name, least, value, low, high, row["prompts"], row["responses"], row["criterion"], is_rare)


def _grader_rows(marts: Marts, where: Where, judge: str) -> dict[str, dict[str, Any]]:
    query = "from mart_grader_standings where dataset = $dataset and judge = $judge and criterion = $criterion"
    return {row["scope"]: row for row in marts.arrow(query, judge=judge, criterion=where.criterion).to_pylist()}


def measured_criteria(marts: Marts, judge: str) -> tuple[str, ...]:
    """Those that it grades, and that have labels."""
    return marts.values(
        """select criterion from mart_grader_standings
        where dataset = $dataset and judge = $judge and scope = 'all' and criterion is not null order by all""",
        judge=judge,
    )


def unlabelled_criteria(marts: Marts, judge: str) -> tuple[str, ...]:
    """Those that it grades, and that have no labels to measure it by."""
    query = "select distinct criterion from fct_scores where dataset = $dataset and judge = $judge and is_current"
    return tuple(sorted(set(marts.values(query, judge=judge)) - {"overall", *marts.criteria}))
