"""Judges' standings, and one judge or version against another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from judgelake.advice.decisions.choice import EarlierVersion, PairScope, Ranking, Standing
from judgelake.advice.decisions.comparison import Change, Comparison, Lack, Measure, compare
from judgelake.advice.evidence.watching import read_changed
from judgelake.errors import InputError, suggest
from judgelake.warehouse.marts import Marts

_TASK = "if(contains(scope, ':'), substr(scope, instr(scope, ':') + 1), null) as task"
_STANDINGS = {
    Measure.ACCURACY: f"""(
        select standings.*, {_TASK}, accuracy as value, ci_low as low, ci_high as high, standings.pairs as items,
            decisions.prompts, cost_per_1000_pairs as cost, more_pairs_needed as more_needed
        from mart_standings as standings join mart_decisions as decisions using (dataset, scope, basis))""",
    Measure.KAPPA: f"""(
        select *, {_TASK}, kappa as value, kappa_low as low, kappa_high as high, responses as items,
            cost_per_1000_responses as cost
        from mart_grader_standings)""",
}
_BEST_FIRST = "rank nulls last, is_leader desc, value desc nulls last, judge"
_GAPS = {
    Measure.ACCURACY: """
        select *, null::text as criterion, pairs as items, accuracy_a as first, accuracy_b as second
        from mart_comparison_by_basis where basis = $basis""",
    Measure.KAPPA: """
        select *, responses as items, kappa_a as first, kappa_b as second from mart_grader_gaps where $basis is null""",
}
_CHANGES = """
    select scope, criterion, prompts, items, coverage as shared, standard_error, p_value, judge_a = $new as is_first,
        if(is_first, second, first) as before,
        if(is_first, first, second) as after,
        if(is_first, difference, -difference) + 0.0 as lead,
        if(is_first, ci_low, -ci_high) as low,
        if(is_first, ci_high, -ci_low) as high
    from ({}) where dataset = $dataset and $new in (judge_a, judge_b) and $old in (judge_a, judge_b)
    order by criterion nulls first, scope"""
_EARLIER = """
    with alarms as (
        select judge, versions_ago, min(checked_at) as since
        from mart_drift join dim_dataset_judges using (dataset, judge, judge_version)
        where dataset = $dataset and has_drifted and list_contains($changed_versions, judge || '@' || judge_version)
        group by all
    )
    select versions.judge, display_name as name, versions.versions_ago, strftime(min(since), '%Y-%m-%d') as changed_on
    from dim_dataset_judges as versions
    left join alarms on alarms.judge = versions.judge and alarms.versions_ago <= versions.versions_ago
    where dataset = $dataset and not is_current group by all order by versions.judge, versions.versions_ago"""


@dataclass(frozen=True)
class Where:
    """Which figures are meant: those of pairs on a `basis`, or else those of graders, on one `criterion` or on all."""

    scope: str
    basis: str | None = None
    criterion: str | None = None

    @property
    def measure(self) -> Measure:
        return Measure.ACCURACY if self.basis else Measure.KAPPA

    @property
    def filters(self) -> dict[str, str | None]:
        return {"basis": self.basis} if self.basis else {"criterion": self.criterion}

    @property
    def task_prefix(self) -> str:
        """Of the scopes that hold this one's tasks, each by itself."""
        return "held_out:" if self.scope.startswith("held_out") else "task:"


def where_of(
    marts: Marts, scope: str | None = None, basis: str | None = None, criterion: str | None = None
) -> Where | None:
    """The pairs, unless there are none or a criterion is named. None while nothing labelled has been judged."""
    if criterion is not None or not marts.bases:
        if graded := graded_where(marts, scope, criterion):
            return graded
        if criterion not in (None, "overall", *marts.all_criteria):
            known = suggest(criterion or "", marts.all_criteria)
            raise InputError(f'"{marts.dataset}" has no criterion "{criterion}". {known}')
    decision = marts.decision(scope, basis) if criterion in (None, "overall") else None
    return decision and Where(decision.scope, decision.basis)


def graded_where(marts: Marts, scope: str | None = None, criterion: str | None = None) -> Where | None:
    if not marts.criteria or criterion not in (None, *marts.criteria):
        return None
    if len(marts.criteria) == 1:
        criterion = marts.criteria[0]
    return Where(marts.one_scope(scope, marts.graded_scopes(criterion)), criterion=criterion)


def read_standings(marts: Marts, where: Where, **equal: str) -> tuple[Standing, ...]:
    """Of the current versions, in every scope unless one is given."""
    current = {} if where.basis else {"is_current": True}
    return marts.records(Standing, _STANDINGS[where.measure], _BEST_FIRST, **where.filters, **current, **equal)


def read_ranking(marts: Marts, where: Where) -> Ranking:
    tasks, labelled_tasks = _tasks(marts, where), _labelled_tasks(marts, where)
    by_task = f"(from {_STANDINGS[where.measure]} where starts_with(scope, '{where.task_prefix}'))"
    current = {} if where.basis else {"is_current": True}
    ranking = Ranking(
        measure=where.measure,
        scope=where.scope,
        standings=read_standings(marts, where, scope=where.scope),
        tasks=tasks,
        left_out=tuple(task for task in labelled_tasks if task not in tasks),
        by_task=marts.records(Standing, by_task, "task, judge", **where.filters, **current),
        earlier_versions=_earlier_versions(marts, where),
        changed=read_changed(marts),
    )
    if where.basis:
        [pairs] = marts.records(PairScope, "mart_decisions", scope=where.scope, basis=where.basis)
        return replace(ranking, pairs=pairs)
    each = f"(select * exclude (task) from {_STANDINGS[Measure.KAPPA]} where criterion is not null)"
    by_criterion = marts.records(Standing, each, "criterion, judge", scope=where.scope, is_current=True)
    return replace(ranking, criterion=where.criterion, criteria=tuple(marts.criteria), by_criterion=by_criterion)


def _tasks(marts: Marts, where: Where) -> tuple[str, ...]:
    if where.basis:
        return tuple(marts.decision(where.scope, where.basis).tasks)
    if ":" in where.scope:
        return (where.scope.partition(":")[2],)
    scopes = marts.graded_scopes(where.criterion)
    return tuple(scope.partition(":")[2] for scope in scopes if scope.startswith(where.task_prefix))


def _labelled_tasks(marts: Marts, where: Where) -> tuple[str, ...]:
    if where.basis:
        return tuple(marts.decision("all", where.basis).tasks)
    return marts.values("""
        select distinct task from fct_responses where dataset = $dataset and (
            correct is not null
            or response_id in (select response_id from fct_human_ratings where dataset = $dataset)
        ) order by all""")


def _earlier_versions(marts: Marts, where: Where) -> tuple[EarlierVersion, ...]:
    changed_versions = list(read_changed(marts, of_versions=True))
    versions = []
    for row in marts.arrow(_EARLIER, changed_versions=changed_versions).to_pylist():
        scopes = dict.fromkeys([where.scope, "working"])
        comparisons = (read_comparison(marts, replace(where, scope=each), row["judge"], row["name"]) for each in scopes)
        versions.append(EarlierVersion(**row, comparisons=tuple(comparisons)))
    return tuple(versions)


def read_comparison(marts: Marts, where: Where, new: str, old: str) -> Comparison:
    """Over the scope and on each of its tasks; and for graders, on the criterion that is named or else on each."""
    rows = marts.arrow(_CHANGES.format(_GAPS[where.measure]), new=new, old=old, basis=where.basis).to_pylist()
    rows = [row for row in rows if where.criterion in (None, row["criterion"])]
    has_parts = ":" not in where.scope and where.scope not in ("working", "common")
    tasks = _tasks(marts, where) if has_parts and any(row["scope"] == where.scope for row in rows) else ()
    task_of = {where.scope: None} | {where.task_prefix + task: task for task in tasks if len(tasks) > 1}
    changes = []
    for row in rows:
        scope, _ = row.pop("scope"), row.pop("is_first")
        is_mean_on_one_task = not where.basis and row["criterion"] is None and scope != where.scope
        if scope in task_of and not is_mean_on_one_task:
            changes.append(Change(where.measure, task=task_of[scope], **row))
    return compare(new, old, changes, _lacks(marts, where, new, old, tasks if len(tasks) > 1 else (), changes))


def _lacks(marts: Marts, where: Where, new: str, old: str, tasks: Sequence[str], changes: list[Change]) -> list[Lack]:
    """The criteria and tasks on which just one of the two has a figure."""
    criterion = "null::text" if where.basis else "criterion"
    taken = marts.arrow(
        f"""select {criterion} as criterion, if(scope = $scope, null, task) as task, list(judge) as judges
        from {_STANDINGS[where.measure]}
        where dataset = $dataset and judge in ($new, $old) and items > 0 and list_contains($scopes, scope)
        group by all order by criterion, task nulls first""",
        scope=where.scope,
        scopes=[where.scope, *(where.task_prefix + task for task in tasks)],
        new=new,
        old=old,
    )
    compared = {(change.criterion, change.task) for change in changes}
    lacks: list[Lack] = []
    for row in taken.to_pylist():
        is_wanted = bool(where.basis) or (row["criterion"] is not None and where.criterion in (None, row["criterion"]))
        is_said = any(lack.task is None and lack.criterion == row["criterion"] for lack in lacks)
        if is_wanted and not is_said and (row["criterion"], row["task"]) not in compared:
            sides = {new, old} - set(row["judges"])
            lacks.append(Lack(sides.pop() if sides else None, row["task"], row["criterion"]))
    return lacks
