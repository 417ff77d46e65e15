"""Whether a judge or a checkpoint passes. What the evidence does not show does not pass."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto

from judgelake.advice.decisions.comparison import Change, Comparison, Lack, Trust, shown_beyond
from judgelake.stats import gaps
from judgelake.stats.ranking import COVERAGE

FEWEST_PROMPTS = 30
# The loss that must be ruled out unless another is given, as a share of the scale or in kappa.
USUAL_MAX_DROP = 0.1
# The spread of one prompt's difference, for a guess at how many labels it takes where there are none.
_USUAL_DEVIATION = 0.5
# A lead this near to the limit would take so many times the prompts that no number is worth giving.
_MOST_GROWTH = 200


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    CANNOT_TELL = "cannot_tell"


class Doubt(Enum):
    """Why the gate cannot tell."""

    LACKING = auto()
    NOT_COVERED = auto()
    ONE_ORDER = auto()
    RARE_CLASS = auto()
    OTHER_PROMPTS = auto()
    UNCLEAR_SCALE = auto()
    JUDGE_ALONE = auto()
    MODEL_LABELS = auto()
    NOT_DRAWN = auto()
    JUDGE_DISAGREES = auto()
    FEW_PROMPTS = auto()
    UNUSABLE = auto()
    WIDE_INTERVAL = auto()


@dataclass(frozen=True)
class Rules:
    """`max_drop` is a share of the scale, or is in kappa."""

    max_drop: float | None = None
    trust_judge: bool = False
    require_corrected: bool = False

    @property
    def margin(self) -> float:
        return USUAL_MAX_DROP if self.max_drop is None else self.max_drop


@dataclass(frozen=True)
class Ruling:
    """On one `change` of a comparison, or on one `lack`. `prompts_needed` counts those that are labelled already."""

    outcome: Outcome
    change: Change | None = None
    lack: Lack | None = None
    doubt: Doubt | None = None
    prompts_needed: int | None = None


@dataclass(frozen=True)
class Floor:
    """A judge's figure, and the least that is allowed. `name` is `accuracy`, `kappa` or one of a grader's two rates."""

    name: str
    least: float
    value: float | None
    low: float | None
    high: float | None
    prompts: int
    items: int
    criterion: str | None = None
    # Whether under ten of the labels that it rests on are passes, or fails.
    has_rare_class: bool = False


def overall(outcomes: Iterable[Outcome]) -> Outcome:
    """One failure fails the gate. With nothing checked, it does not pass."""
    found = set(outcomes)
    if Outcome.FAIL in found:
        return Outcome.FAIL
    return Outcome.PASS if found == {Outcome.PASS} else Outcome.CANNOT_TELL


def rule_on_floor(floor: Floor) -> Ruling:
    if floor.value is None:
        return Ruling(Outcome.CANNOT_TELL, doubt=Doubt.RARE_CLASS)
    if floor.value < floor.least:
        return Ruling(Outcome.FAIL)
    if floor.prompts < FEWEST_PROMPTS:
        return Ruling(Outcome.CANNOT_TELL, doubt=Doubt.FEW_PROMPTS, prompts_needed=FEWEST_PROMPTS)
    return Ruling(Outcome.CANNOT_TELL, doubt=Doubt.RARE_CLASS) if floor.has_rare_class else Ruling(Outcome.PASS)


def rule_on(comparison: Comparison, rules: Rules) -> list[Ruling]:
    """A ruling for each loss that is shown, for each criterion without one, and for all that a side lacks."""
    losses = _losses(comparison.changes, rules)
    rulings = [Ruling(Outcome.FAIL, change) for change in losses]
    lacks = comparison.lacks if comparison.changes or comparison.lacks else [Lack(None)]
    rulings += [Ruling(Outcome.CANNOT_TELL, lack=lack, doubt=Doubt.LACKING) for lack in lacks]
    criteria = dict.fromkeys(change.criterion for change in comparison.changes)
    for criterion in criteria:
        is_mean_of_others = criterion is None and len(criteria) > 1
        if not is_mean_of_others and all(loss.criterion != criterion for loss in losses):
            rulings += _on_criterion(comparison, criterion, rules)
    return rulings


def _losses(changes: Sequence[Change], rules: Rules) -> list[Change]:
    """Without a scale, a loss can be shown, but not its size."""
    shown = shown_beyond(changes, rules.max_drop or 0)
    return [change for change in shown if change.lead < 0 and (change.has_clear_scale or not rules.max_drop)]


def _on_criterion(comparison: Comparison, criterion: str | None, rules: Rules) -> list[Ruling]:
    own = [change for change in comparison.changes if change.criterion == criterion]
    opinions = [change for change in comparison.second_opinions if change.criterion == criterion]
    objections = [change for change in _losses(comparison.second_opinions, rules) if change in opinions]
    rulings = list(_on_changes(own, comparison, rules))
    if objections and not all(change.source.is_representative for change in own):
        return [Ruling(Outcome.CANNOT_TELL, change, doubt=Doubt.JUDGE_DISAGREES) for change in objections]
    if rules.trust_judge and not objections and any(ruling.outcome is not Outcome.PASS for ruling in rulings):
        by_judges = list(_on_changes(opinions, comparison, rules))
        if overall(ruling.outcome for ruling in by_judges) is Outcome.PASS:
            return by_judges
    return rulings


def _on_changes(changes: Sequence[Change], comparison: Comparison, rules: Rules) -> Iterator[Ruling]:
    """Each source's figure over all its tasks decides. One without such a figure is held to those that it has."""
    pooled = {change.source for change in changes if change.task is None}
    for change in changes:
        if change.task is None or change.source not in pooled:
            doubt = _doubt_about_source(change, comparison, rules) or _doubt_about_size(change, rules.margin)
            ruling = Ruling(Outcome.CANNOT_TELL if doubt else Outcome.PASS, change, doubt=doubt)
            yield replace(ruling, prompts_needed=_prompts_needed(change, doubt, rules))


def _doubt_about_source(change: Change, comparison: Comparison, rules: Rules) -> Doubt | None:
    source = change.source
    if change.shared < COVERAGE and not comparison.are_windows:
        return Doubt.OTHER_PROMPTS
    if source.is_judge_alone and not rules.trust_judge:
        return Doubt.JUDGE_ALONE
    if source.is_model_labelled and not rules.trust_judge:
        return Doubt.MODEL_LABELS
    if not change.has_clear_scale:
        return Doubt.UNCLEAR_SCALE
    # Labels that were picked by hand can be fair to both sides only if they are on the same prompts.
    is_picked = source.trust in (Trust.SOME_LABELS, Trust.FEW_LABELS)
    if (is_picked and change.shared < COVERAGE) or (rules.require_corrected and not source.is_representative):
        return Doubt.NOT_DRAWN
    return None


def _doubt_about_size(change: Change, margin: float) -> Doubt | None:
    if change.prompts < FEWEST_PROMPTS:
        return Doubt.FEW_PROMPTS
    if not _rules_out(change, margin):
        return Doubt.UNUSABLE if change.could_fall >= max(change.lead + margin, 1e-9) else Doubt.WIDE_INTERVAL
    return None if _rules_out(change, margin - change.could_fall) else Doubt.UNUSABLE


def _rules_out(change: Change, margin: float) -> bool:
    if change.low is None or change.standard_error is None or change.low < -margin:
        return False
    return not gaps.could_hide_a_loss(change.lead, change.standard_error, change.prompts, margin)


def _prompts_needed(change: Change, doubt: Doubt | None, rules: Rules) -> int | None:
    """To pass or to fail, whichever comes sooner if the true lead is the one that was seen."""
    if doubt in (Doubt.JUDGE_ALONE, Doubt.MODEL_LABELS, Doubt.NOT_DRAWN, Doubt.JUDGE_DISAGREES):
        return max(int(gaps.prompts_to_rule_out(0, _USUAL_DEVIATION, 1, rules.margin or 0.1)), FEWEST_PROMPTS)
    if doubt not in (Doubt.FEW_PROMPTS, Doubt.WIDE_INTERVAL):
        return None
    lead, error, prompts = change.lead, change.standard_error, change.prompts
    if error is None or prompts < gaps.FEW_PROMPTS:
        lead, error, prompts = 0, _USUAL_DEVIATION, 1
    needed = []
    if lead > -rules.margin:
        needed.append(gaps.prompts_to_rule_out(lead, error, prompts, rules.margin))
    if lead < -(rules.max_drop or 0):
        needed.append(gaps.prompts_to_rule_out(-lead, error, prompts, -(rules.max_drop or 0)))
    if not needed or min(needed) > _MOST_GROWTH * max(change.prompts, FEWEST_PROMPTS):
        return None
    return int(max(min(needed), FEWEST_PROMPTS, change.prompts + 1))
