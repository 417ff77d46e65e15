"""Conditions that a team's CI can hold a judge or a checkpoint to."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from judgelake.advice.checkpoints import Checkpoints
from judgelake.advice.decisions.comparison import Comparison, Measure
from judgelake.advice.decisions.dataset import Dataset
from judgelake.advice.decisions.gate import Outcome, Rules, overall, rule_on, rule_on_floor
from judgelake.advice.decisions.judges import doubt_about
from judgelake.advice.evidence import floors
from judgelake.advice.evidence.dataset import read_dataset
from judgelake.advice.evidence.generators import Focus, read_generators, read_prompts_of_each
from judgelake.advice.evidence.judges import Where, read_comparison
from judgelake.advice.evidence.watching import read_changed, read_unusable
from judgelake.advice.sentences import gate as wording
from judgelake.advice.sentences.comparison import Places
from judgelake.advice.sentences.gate import Setting
from judgelake.advice.sentences.generators import places_of
from judgelake.advice.sentences.measures import item_of
from judgelake.errors import InputError, suggest
from judgelake.warehouse.marts import Marts, scope_name
from judgelake.warehouse.versions import PREVIOUS, display_name
from judgelake.wording.figures import listed
from judgelake.wording.tables import printable


@dataclass(frozen=True)
class Condition:
    """`value` and its interval are shares: an accuracy, a coverage, or a lead over `against`."""

    name: str
    outcome: Outcome
    reason: str
    against: str | None = None
    value: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    pairs: int | None = None
    criterion: str | None = None
    task: str | None = None
    # For a generator: `labels`, `judge` or `corrected`.
    method: str | None = None
    # With "cannot tell", about how many labelled prompts in all would settle it.
    prompts_needed: int | None = None

    @property
    def passed(self) -> bool:
        return self.outcome is Outcome.PASS


@dataclass(frozen=True)
class Gate:
    dataset: str
    judge: str | None
    scope: str
    basis: str | None
    conditions: tuple[Condition, ...]
    # What the conditions leave out, by the name of its check.
    warnings: dict[str, str]
    generator: str | None = None

    @property
    def outcome(self) -> Outcome:
        return overall(condition.outcome for condition in self.conditions)

    @property
    def passed(self) -> bool:
        return self.outcome is Outcome.PASS

    def to_dict(self) -> dict[str, Any]:
        conditions = [{**asdict(each), "passed": each.passed} for each in self.conditions]
        outcome = {"passed": self.passed, "outcome": self.outcome}
        return {**outcome, **asdict(self), "conditions": conditions, "warnings": list(self.warnings)}

    def __str__(self) -> str:
        lines = [f"{each.outcome.name.replace('_', ' ')} {each.reason}" for each in self.conditions]
        if self.scope.startswith("held_out"):
            lines.append(f"These figures are from: {scope_name(self.scope)}.")
        lines += [f"WARNING {name}: {text}" for name, text in self.warnings.items()]
        return "\n".join(map(printable, lines))


@dataclass(frozen=True)
class Demands:
    """`least` has the lowest value allowed, by the name of a figure."""

    least: Mapping[str, float]
    against: Sequence[str] = ()
    rules: Rules = Rules()


def gate_for(marts: Marts, judge: str, task: str | None, basis: str, criterion: str | None, demands: Demands) -> Gate:
    dataset = read_dataset(marts)
    _check_known("judge", judge, set(marts.warehouse.sql("select judge from dim_judges")["judge"]))
    _check_known("task", task, {each.task for each in dataset.tasks})
    rivals = [_rival(marts, judge, name) for name in demands.against]
    wheres = _wheres(marts, judge, task, basis, criterion, demands.least)
    places = Places(has_criteria=marts.criteria not in ([], ["overall"]))
    setting = Setting(dataset, places, demands.rules, dataset.prompts)
    if broken := [version for version in dataset.broken_versions if version.judge == judge]:
        # Otherwise the old version's figures would pass for it.
        conditions = [Condition("latest_version", Outcome.FAIL, wording.of_broken_version(each)) for each in broken]
    else:
        conditions = [each for where in wheres for each in _on_judge(marts, where, judge, rivals, demands, setting)]
        conditions += _failed_checks(marts, dataset, [judge, *rivals])
    warnings = dict(_left_unchecked(marts, judge, wheres))
    return Gate(marts.dataset, judge, wheres[0].scope, wheres[0].basis, tuple(conditions), warnings)


def _check_known(kind: str, name: str | None, known: set[str]) -> None:
    if name is not None and name not in known:
        raise InputError(f'there is no {kind} "{name}" to gate. {suggest(name, known)}')


def _rival(marts: Marts, judge: str, rival: str) -> str:
    name = display_name(marts, rival, judge)
    if name == judge:
        raise InputError(f"--against names the judge itself. For its earlier version, give --against {PREVIOUS}.")
    return name


def _wheres(
    marts: Marts, judge: str, task: str | None, basis: str, criterion: str | None, least: Mapping[str, float]
) -> list[Where]:
    """What a floor is about, or else all that the judge is measured on: pairs, single responses or both."""
    on_pairs = Where(floors.gated_scope(marts, task, basis), basis)
    on_responses = Where(floors.gated_scope(marts, task, None), criterion=criterion)
    if "accuracy" in least and criterion not in (None, "overall"):
        raise InputError(
            f'--min-accuracy is about pairs, which have no criterion "{criterion}". '
            "Leave out --criterion, or hold a grader to --min-kappa."
        )
    if "accuracy" in least or (criterion == "overall" and criterion not in marts.criteria and not least):
        return [on_pairs]
    if criterion not in (None, *marts.criteria):
        raise InputError(
            f'no judge is measured on the criterion "{criterion}". {suggest(str(criterion), marts.criteria)}'
        )
    if least or criterion:
        return [on_responses]
    is_on_pairs = bool(marts.values("select 1 from mart_standings where dataset = $dataset and judge = $j", j=judge))
    if floors.measured_criteria(marts, judge):
        return [on_pairs, on_responses] if is_on_pairs else [on_responses]
    return [on_pairs] if marts.bases or not marts.criteria else [on_responses]


def _on_judge(
    marts: Marts, where: Where, judge: str, rivals: Sequence[str], demands: Demands, setting: Setting
) -> Iterator[Condition]:
    criteria: Sequence[str | None] = [where.criterion]
    if not where.basis and not where.criterion:
        criteria = floors.measured_criteria(marts, judge) or marts.criteria or ["overall"]
        if unlabelled := floors.unlabelled_criteria(marts, judge):
            yield Condition("coverage", Outcome.CANNOT_TELL, wording.of_unlabelled_criteria(judge, unlabelled))
    is_covered = True
    for criterion in criteria:
        own = Where(where.scope, where.basis, criterion)
        coverage = floors.read_coverage(marts, own, judge)
        if doubt := doubt_about(coverage):
            is_covered = False
            reason = wording.of_coverage(doubt, coverage, judge, item_of(where.measure), setting.places)
            yield Condition("coverage", Outcome.CANNOT_TELL, reason, value=coverage.share, criterion=criterion)
        else:
            yield from _on_floors(marts, own, judge, demands.least, setting)
    for rival in rivals:
        conditions = _on_comparison(read_comparison(marts, where, judge, rival), setting)
        yield from (each for each in conditions if is_covered or each.outcome is Outcome.FAIL)


def _on_floors(
    marts: Marts, where: Where, judge: str, least: Mapping[str, float], setting: Setting
) -> Iterator[Condition]:
    for floor in floors.read_floors(marts, where, judge, least):
        ruling = rule_on_floor(floor)
        yield Condition(
            name=f"min_{floor.name}",
            outcome=ruling.outcome,
            reason=wording.of_floor(ruling, floor, judge, setting),
            value=floor.value,
            ci_low=floor.low,
            ci_high=floor.high,
            pairs=floor.items if where.basis else None,
            criterion=floor.criterion,
            prompts_needed=ruling.prompts_needed,
        )


def _on_comparison(comparison: Comparison, setting: Setting) -> Iterator[Condition]:
    for ruling in rule_on(comparison, setting.rules):
        reason, change = wording.of_ruling(ruling, comparison, setting), ruling.change
        if ruling.lack:
            place = {"task": ruling.lack.task, "criterion": ruling.lack.criterion}
            yield Condition("coverage", ruling.outcome, reason, comparison.old, **place)  # type: ignore[arg-type]
        elif change:
            is_of_judges = change.measure in (Measure.ACCURACY, Measure.KAPPA)
            yield Condition(
                name="against" if setting.rules.max_drop is None else "max_drop",
                outcome=ruling.outcome,
                reason=reason,
                against=comparison.old,
                value=change.lead,
                ci_low=change.low,
                ci_high=change.high,
                pairs=change.items if is_of_judges else None,
                criterion=change.criterion,
                task=change.task,
                method=None if is_of_judges else change.source.method,
                prompts_needed=ruling.prompts_needed,
            )


def _failed_checks(marts: Marts, dataset: Dataset, judges: Sequence[str]) -> Iterator[Condition]:
    """Those on the data, and on the judges whose word is taken."""
    for finding in marts.findings or ():
        if finding.concerns_every_judge:
            yield Condition("quality_check", Outcome.CANNOT_TELL, wording.of_failed_check(finding))
    for judge, share in read_unusable(marts).items():
        if judge in judges:
            yield Condition("quality_check", Outcome.CANNOT_TELL, wording.of_unusable_replies(judge, share))
    for judge, day in read_changed(marts).items():
        if judge in judges:
            yield Condition("drift", Outcome.CANNOT_TELL, wording.of_drift(judge, day, dataset))


def _left_unchecked(marts: Marts, judge: str, wheres: Sequence[Where]) -> Iterator[tuple[str, str]]:
    for where in wheres:
        if where.scope == "main":
            small = listed(list(marts.decision(where.scope, where.basis).small_tasks))
            yield "small_task", f"left out, for having under 10 prompts beside a far larger task: {small}."
        if not where.basis and not where.criterion:
            own = floors.measured_criteria(marts, judge)
            if others := [name for name in marts.criteria if name not in own]:
                yield "unchecked_criteria", f"{judge} does not grade {listed(others, 30)}."


def generator_gate(marts: Marts, focus: Focus, new: str, olds: Sequence[str], rules: Rules) -> Gate:
    every, dataset = read_generators(marts, Focus(), with_totals=True), read_dataset(marts)
    for name in (new, *olds):
        _check_known("generator", name, {each.generator for each in every.order})
    _check_known("task", focus.task, {each.task for each in dataset.tasks})
    _check_known("criterion", focus.criterion, {"overall", *marts.all_criteria, *(f.criterion for f in every.figures)})
    _check_known("judge", focus.judge, {each.judge for each in dataset.versions})
    if new in olds:
        raise InputError("--against names the generator itself. Give the one that it should be no worse than.")
    checkpoints, prompts = Checkpoints(marts, focus), read_prompts_of_each(marts, focus)
    conditions, judges = list[Condition](), set[str]()
    for old in olds:
        comparison = checkpoints.compare(new, old)
        setting = Setting(dataset, places_of(checkpoints.generators), rules, min(prompts[new], prompts[old]))
        conditions += _on_comparison(comparison, setting)
        relied_on = [ruling.change.source for ruling in rule_on(comparison, rules) if ruling.change]
        judges |= {str(source.judge) for source in relied_on if source.is_judge_alone}
    conditions += _failed_checks(marts, dataset, sorted(judges))
    scope = f"task:{focus.task}" if focus.task else "all"
    return Gate(marts.dataset, focus.judge, scope, None, tuple(conditions), {}, new)
