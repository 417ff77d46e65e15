"""Conditions on a judge that a team's CI can hold it to. What cannot be measured does not pass."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from judgelake.advice import criteria, watching
from judgelake.advice.case import ACCURACY, KAPPA, Case
from judgelake.advice.checkpoints import Change, Checkpoints
from judgelake.errors import InputError, suggest
from judgelake.stats.ranking import COVERAGE
from judgelake.warehouse.marts import Marts
from judgelake.warehouse.versions import PREVIOUS, display_name
from judgelake.wording.figures import counted, in_a_sentence, is_known, listed, percent
from judgelake.wording.tables import printable


@dataclass(frozen=True)
class Condition:
    """`value` and its interval are shares: an accuracy, a coverage, or a lead over `against`."""

    name: str
    passed: bool
    reason: str
    against: str | None = None
    value: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    pairs: int | None = None
    criterion: str | None = None
    # For a generator: `labels`, `judge` or `corrected`.
    method: str | None = None


@dataclass(frozen=True)
class Gate:
    dataset: str
    judge: str | None
    scope: str
    basis: str | None
    conditions: tuple[Condition, ...]
    # What a reader should know, by the name of its check. None of it fails the gate.
    warnings: dict[str, str]
    generator: str | None = None

    @property
    def passed(self) -> bool:
        return all(condition.passed for condition in self.conditions)

    def to_dict(self) -> dict[str, Any]:
        return {"passed": self.passed, **asdict(self), "warnings": list(self.warnings)}

    def __str__(self) -> str:
        lines = [f"{'PASS' if each.passed else 'FAIL'} {each.reason}" for each in self.conditions]
        lines += [f"WARNING {name}: {text}" for name, text in self.warnings.items()]
        return "\n".join(map(printable, lines))


@dataclass(frozen=True)
class Demands:
    """`least` has the lowest value allowed, by the name of a figure. `max_drop` is in points."""

    least: Mapping[str, float]
    against: Sequence[str] = ()
    max_drop: float | None = None


def gate_for(marts: Marts, judge: str, task: str | None, basis: str, criterion: str | None, demands: Demands) -> Gate:
    if judge not in (known := set(marts.warehouse.sql("select judge from dim_judges")["judge"])):
        raise InputError(f'there is no judge "{judge}". {suggest(judge, known)}')
    if task and task not in (tasks := set(marts.mart("mart_datasets")["task"])):
        raise InputError(f'there is no task "{task}". {suggest(task, tasks)}')
    rivals = [_rival(marts, judge, name) for name in demands.against]
    is_graded = criterion in marts.criteria or (bool(marts.criteria) and not marts.bases)
    is_of_pairs = "accuracy" in demands.least if demands.least else not is_graded
    scope = f"task:{task}" if task else "main" if is_of_pairs and "main" in marts.scopes(basis) else "all"
    if is_of_pairs:
        cases = [Case(marts, ACCURACY, {"scope": scope, "basis": basis})]
    else:
        cases = [Case(marts, KAPPA, {"scope": scope, "criterion": name}) for name in _criteria(marts, judge, criterion)]
    conditions = [*_broken_version(marts, judge)] or [
        condition for case in cases for condition in _conditions(case, judge, rivals, demands)
    ]
    mark = watching.marks(marts).get(judge)
    warnings = {"marked_judge": f"{judge} {mark}."} if mark else {}
    warnings.update(warning for case in cases for warning in _warnings(case, judge))
    gated = [case.where.get("criterion") for case in cases]
    if (
        not is_of_pairs
        and criterion is None
        and (rest := [*criteria.unlabelled(cases[0], judge), *(c for c in marts.criteria if c not in gated)])
    ):
        warnings["unchecked_criteria"] = f"{listed(rest, 30)}: it has no labelled grades there, so nothing was checked."
    return Gate(marts.dataset, judge, scope, cases[0].where.get("basis"), tuple(conditions), warnings)


def _criteria(marts: Marts, judge: str, named: str | None) -> list[str]:
    """The one that is named, or else all that the judge grades and that have labels."""
    if named not in (None, *marts.criteria):
        raise InputError(f'no judge is measured on the criterion "{named}". {suggest(named or "", marts.criteria)}')
    own = marts.mart("mart_grader_standings", "criterion", judge=judge, scope="all")["criterion"].dropna()
    return [named] if named else list(own) or marts.criteria or ["overall"]


def _rival(marts: Marts, judge: str, rival: str) -> str:
    name = display_name(marts, rival, judge)
    if name == judge:
        raise InputError(f"--against names the judge itself. For its earlier version, give --against {PREVIOUS}.")
    return name


def _broken_version(marts: Marts, judge: str) -> Iterator[Condition]:
    """Otherwise a change that breaks the judge altogether would pass on the old version's figures."""
    for failed in marts.mart("dim_dataset_judges", judge=judge, is_latest=True, is_current=False).itertuples():
        reason = f"the version run last, {failed.display_name}, has no usable reply. "
        reason += "Mend its settings or go back to the old ones, and run it again."
        yield Condition("latest_version", False, reason)


def _conditions(case: Case, judge: str, rivals: Sequence[str], demands: Demands) -> Iterator[Condition]:
    row, criterion = case.row_of(judge), case.where.get("criterion")
    conditions = list(_uncovered(case, judge, row)) or [
        *(_at_least(row, name, least) for name, least in demands.least.items()),
        *(_not_worse(case, judge, rival, demands.max_drop) for rival in rivals),
    ]
    is_named = criterion is not None and case.marts.criteria not in ([], ["overall"])
    where = f"on {in_a_sentence(str(criterion))}, " if is_named else ""
    for each in conditions:
        yield replace(each, reason=where + each.reason, criterion=criterion)


def _uncovered(case: Case, judge: str, row: Any) -> Iterator[Condition]:
    coverage = 0.0 if row is None else float(row.coverage if case.is_of_pairs else row.label_coverage)
    if row is None or (not is_known(row.rank) if case.is_of_pairs else coverage < COVERAGE):
        where = " of each task, in each order that it was asked" * case.is_of_pairs
        reason = f"{judge} covers {percent(coverage)} of the labelled {case.measure.item}s, and needs 95%{where}."
        yield Condition("coverage", False, f"{reason} Judge the rest, or give --task.", value=coverage)


def _warnings(case: Case, judge: str) -> Iterator[tuple[str, str]]:
    row = case.row_of(judge)
    if case.scope == "main":
        small = listed(list(case.decision.small_tasks))
        yield "small_task", f"left out, for having under 10 prompts beside a far larger task: {small}."
    if row is not None and str(row.set_aside) == "one_order":
        yield "missing_order", "judged in one order on labels mostly on one side, so position can pass for skill."
    if getattr(row, "has_rare_class", False):
        yield "rare_class", "under ten responses are labelled pass, or fail."


def _at_least(row: Any, name: str, least: float) -> Condition:
    columns = ("value", "low", "high") if name == "accuracy" else (name, f"{name}_low", f"{name}_high")
    value, low, high = (float(found) if is_known(found := getattr(row, column)) else None for column in columns)
    about = f"the {name.replace('true_', 'true-').replace('_', ' ')} of {row.judge}"
    if value is None:
        return Condition(f"min_{name}", False, f"{about} cannot be measured: the labels need both pass and fail.")
    written = "{:.3f}".format if name == "kappa" else percent
    bounds = "" if low is None else f" ({written(low)} to {written(high)})"
    reason = f"{about} is {written(value)}{bounds}; the least allowed is {written(least)}."
    pairs = int(row.items) if name == "accuracy" else None
    return Condition(f"min_{name}", value >= least, reason, None, value, low, high, pairs)


def _not_worse(case: Case, judge: str, rival: str, max_drop: float | None) -> Condition:
    """The comparison was chosen beforehand, so its own p-value applies, not the one adjusted for all pairs."""
    name, lead, measure = "against" if max_drop is None else "max_drop", case.lead(judge, rival), case.measure
    if lead is None or lead.coverage < COVERAGE:
        share = f"{percent(lead.coverage if lead else 0)} of the {measure.item}s"
        return Condition(name, False, f"{judge} and {rival} share {share}, and must share 95%.", rival)
    if lead.low is None:
        return Condition(name, False, f"{judge} and {rival} share too few prompts for an interval.", rival)
    if max_drop is None:
        passed = not (lead.value < 0 and lead.is_significant)
        finding = f"{judge} is {'not ' if passed else ''}significantly worse than {rival}"
    else:
        passed = 100 * lead.low >= -max_drop
        loss = f"{max_drop:g} points" if case.is_of_pairs else measure.gap(max_drop / 100)
        finding = f"a loss of over {loss} against {rival} is {'' if passed else 'not '}ruled out for {judge}"
    figures = f"its lead is {measure.number(lead.value, '+')}{measure.interval(lead.low, lead.high)}"
    reason = f"{finding}: {figures}, on {counted(lead.items, measure.item)} (p = {lead.p_value:.3g})."
    return Condition(name, passed, reason, rival, lead.value, lead.low, lead.high, lead.items)


def generator_gate(
    found: Checkpoints, new: str, olds: Sequence[str], max_drop: float | None, needs_correction: bool
) -> Gate:
    found.check_known(new, *olds)
    if new in olds:
        raise InputError("--against names the generator itself. Give the one that it should be no worse than.")
    conditions, warnings = [], {}
    for old in olds:
        changes = found.changes(new, old, len(olds))
        conditions += [_no_worse_on(found, change, max_drop) for change in changes]
        conditions += _unmeasured(found, new, old, changes)
        if loose := sorted({found.place_of(c.new) or "the figure" for c in changes if not c.is_corrected}):
            reason = (
                f"{listed(loose, 30)} could not be corrected, since no fully labelled draw covers both "
                f"{new} and {old}. Label what {found.marts.command('sample', '--count', '200')} draws."
            )
            warnings["uncorrected"] = reason
            conditions += [Condition("require_corrected", False, reason, old)] * needs_correction
    scope = f"task:{found.task}" if found.task else "all"
    return Gate(found.marts.dataset, found.judge, scope, None, tuple(conditions), warnings, new)


def _no_worse_on(found: Checkpoints, change: Change, max_drop: float | None) -> Condition:
    new, old, place = change.new.generator, change.old.generator, found.place_of(change.new)
    lead, low, high = (each / 100 if is_known(each) else None for each in change.points)
    if low is None:
        passed, finding = False, f"{new} cannot be compared with {old}"
    elif max_drop is None:
        passed = not (change.is_shown and change.lead < 0)
        finding = f"{new} is {'not shown to be ' * passed}worse than {old}"
    else:
        passed = 100 * low >= -max_drop
        finding = f"a loss of over {max_drop:g} points against {old} is {'' if passed else 'not '}ruled out for {new}"
    reason = f"{f'on {place}, ' * bool(place)}{finding}: {change}."
    name, about = "against" if max_drop is None else "max_drop", (change.new.criterion, change.new.method)
    return Condition(name, passed, reason, old, lead, low, high, None, *about)


def _unmeasured(found: Checkpoints, new: str, old: str, changes: list[Change]) -> Iterator[Condition]:
    """What the old one was measured on, and the new one was not, does not pass."""
    compared = {(change.new.task, change.new.criterion) for change in changes}
    of_old = found.figures[found.figures["generator"] == old].drop_duplicates(["task", "criterion"])
    lacking = [row for row in of_old.itertuples() if (row.task, row.criterion) not in compared]
    problems = found.marts.mart("mart_generator_strength", "method desc").dropna(subset="problem")
    record = ", ".join(problems[problems["generator"].isin([new, old])]["problem"].head(1))
    if record and not changes:
        is_ahead = f"{new} never lost" in record or (f"{old} never won" in record and f"{new} never won" not in record)
        yield Condition("against", is_ahead, f"in the pairs, {record}.", old)
    elif lacking or not changes:
        where = listed([found.place_of(row) for row in lacking if found.place_of(row)], 30)
        reason = f"{new} and {old} have no figures in common{f' on {where}' * bool(where)}. Judge or label both."
        yield Condition("coverage", False, reason, old)
