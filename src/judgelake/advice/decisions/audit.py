"""What happened over a training run: whether its reward was hacked or wore out, and which checkpoint to keep."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import combinations, product

import numpy as np

from judgelake.advice.decisions.checkpoints import FEW_LABELS, Judged, Outcomes, trust_in_labels
from judgelake.advice.decisions.choice import Reservation
from judgelake.advice.decisions.comparison import Source, Trust
from judgelake.stats import correction
from judgelake.stats.basics import LEVEL, Array, holm
from judgelake.stats.correction import Rates
from judgelake.stats.ranking import is_clear


class Finding(Enum):
    # The labels fall, and the reward does not follow.
    HACKED = auto()
    # The labels and the reward fall together.
    GOT_WORSE = auto()
    # The reward is shown to rise, and the labels are not.
    NOT_BORNE_OUT = auto()


@dataclass(frozen=True)
class Shift:
    """A change to the last window, as a share of the scale: from the window `since`, or else along the trend line."""

    change: float
    low: float
    high: float
    p_value: float
    since: str | None = None

    @property
    def is_rise(self) -> bool:
        return self.change > 0 and self.p_value < LEVEL


@dataclass(frozen=True)
class Verdict:
    """A null `task` stands for all. `is_of_total` says that the reward is a rubric's total, over all its criteria."""

    finding: Finding
    judge: str
    criterion: str
    task: str | None
    labels: Shift
    reward: Shift
    source: Source
    is_of_total: bool = False


@dataclass(frozen=True)
class Keep:
    """`as_good` cannot be told from it. `gain` is over the first window, and is given only where it is shown."""

    window: str
    as_good: tuple[str, ...]
    source: Source
    gain: Shift | None = None


@dataclass(frozen=True, eq=False)
class Ranked:
    """One judge's credit for ranking within prompts, with an entry for each prompt in each window."""

    judge: str
    criterion: str
    window: Array
    prompt: Array
    credit: Array


@dataclass(frozen=True)
class Wear:
    """A judge's accuracy within prompts is shown to fall."""

    judge: str
    criterion: str
    fall: Shift
    last: float


@dataclass(frozen=True)
class Audit:
    windows: tuple[str, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    wear: tuple[Wear, ...] = ()
    keep: Keep | None = None
    has_labels: bool = False

    def of(self, finding: Finding) -> list[Verdict]:
        return [each for each in self.verdicts if each.finding is finding]

    @property
    def reservations(self) -> dict[str, Reservation]:
        worn = {each.judge: Reservation.WEARS_OUT for each in self.wear}
        return worn | {each.judge: Reservation.IS_FOOLED for each in self.of(Finding.HACKED)}


@dataclass(frozen=True, eq=False)
class _Course:
    """The labels' figure in each window that has one. `items` are those that it speaks of."""

    windows: list[str]
    items: Array
    window: Array
    prompt: Array
    rates: Rates
    source: Source


def audit(windows: Sequence[str], evidence: Sequence[Outcomes], rankings: Sequence[Ranked] = ()) -> Audit:
    """Each of the `evidence` says which of the `windows` its items are of."""
    of_totals = _of_totals(evidence)
    places = [(outcomes, task) for outcomes in (*evidence, *of_totals) for task in _tasks_of(outcomes)]
    courses = [(outcomes, task, course) for outcomes, task in places if (course := _course(windows, outcomes, task))]
    verdicts = []
    for outcomes, task, course in courses:
        for judged, is_of_total in _rewards(outcomes, evidence):
            if found := _verdict(course, judged, LEVEL / len(courses)):
                finding, labels, reward = found
                # A total need not follow one criterion down, since another may rise.
                if is_of_total and not (finding is Finding.HACKED and reward.is_rise):
                    continue
                about = (judged.judge, outcomes.criterion, task)
                verdicts.append(Verdict(finding, *about, labels, reward, course.source, is_of_total))
    criteria_of = Counter(each.judge for each in rankings)
    wear = (_wear(windows, each, LEVEL / criteria_of[each.judge]) for each in rankings)
    return Audit(tuple(windows), _gravest(verdicts), tuple(filter(None, wear)), _keep(windows, evidence), bool(courses))


def _tasks_of(outcomes: Outcomes) -> list[str | None]:
    tasks = np.unique(outcomes.task).tolist()
    return [None, *tasks] if len(tasks) > 1 else [None]


def _rewards(outcomes: Outcomes, evidence: Sequence[Outcomes]) -> Iterator[tuple[Judged, bool]]:
    """Each judge's grade on this criterion, and its total over all of them, with which of the two it is."""
    totals = [] if outcomes.criterion == "overall" else _totals(evidence)
    for judged in outcomes.judges:
        if not any(_is_same(judged, total) for total in totals):
            yield judged, False
    yield from ((judged, True) for judged in totals)


def _totals(evidence: Sequence[Outcomes]) -> list[Judged]:
    """The overall scores. A judge with one score has the same on every criterion."""
    criteria = [each for each in evidence if each.opponent is None]
    totals = {judged.judge: judged for each in criteria if each.criterion == "overall" for judged in each.judges}
    for first, second in combinations(criteria, 2):
        for one, other in product(first.judges, second.judges):
            if _is_same(one, other) and np.isfinite(first.label).any() and np.isfinite(second.label).any():
                totals.setdefault(one.judge, one)
    return list(totals.values())


def _is_same(one: Judged, other: Judged) -> bool:
    return one.judge == other.judge and np.array_equal(one.value, other.value, equal_nan=True)


def _of_totals(evidence: Sequence[Outcomes]) -> list[Outcomes]:
    """Without an overall label, the totals are held against the mean of the criteria's labels."""
    labelled = [each for each in evidence if each.opponent is None and np.isfinite(each.label).any()]
    if not labelled or any(each.criterion == "overall" for each in labelled) or not (totals := _totals(evidence)):
        return []
    return [replace(_together(labelled), criterion="overall", judges=tuple(totals))]


def _course(windows: Sequence[str], outcomes: Outcomes, task: str | None) -> _Course | None:
    """From the labels on everything; else from a draw, with the judge that adds most to it; else from what there is."""
    assert outcomes.window is not None
    in_task = np.ones(len(outcomes.task), bool) if task is None else outcomes.task == task
    has_label = np.isfinite(outcomes.label) & in_task
    labelled, items = (np.bincount(outcomes.window, which, len(windows)) for which in (has_label, in_task))
    if np.count_nonzero(labelled) < 2:
        return None
    prompts = len(np.unique(outcomes.prompt[has_label]))
    trust = trust_in_labels((labelled[labelled > 0] / items[labelled > 0]).min(), prompts)
    source = Source(trust, is_model_labelled=outcomes.is_model_labelled)
    is_drawn, could_be_drawn = has_label & (outcomes.is_drawn == 1), in_task & np.isfinite(outcomes.is_drawn)
    if trust is Trust.ALL_LABELS or len(np.unique(outcomes.window[is_drawn])) < 2:
        return _measured(windows, outcomes, has_label, has_label, source)
    drawn = [_measured(windows, outcomes, could_be_drawn, is_drawn, replace(source, trust=Trust.DRAWN_LABELS))]
    for judged in (each for each in outcomes.judges if not each.fails_check):
        corrected = replace(source, trust=Trust.CORRECTED, judge=judged.judge)
        drawn.append(_measured(windows, outcomes, could_be_drawn, is_drawn, corrected, judged))
    return min(drawn, key=lambda course: round(float((course.rates.residuals**2).sum()), 12))


def _measured(
    windows: Sequence[str], outcomes: Outcomes, items: Array, counts: Array, source: Source, by: Judged | None = None
) -> _Course:
    assert outcomes.window is not None
    items = items & np.isin(outcomes.window, outcomes.window[counts])
    places, window = np.unique(outcomes.window[items], return_inverse=True)
    prompt = np.unique(outcomes.prompt[items], return_inverse=True)[1]
    y = np.where(counts, outcomes.label, 0)[items]
    f = np.nan_to_num(by.value[items], nan=0.5) if by else np.zeros(len(y))
    rates = correction.rates(window, prompt, counts[items] * 1.0, y, f, by is not None, not np.isin(y, (0, 1)).all())
    return _Course([windows[place] for place in places], items, window, prompt, rates, source)


def _verdict(course: _Course, judged: Judged, level: float) -> tuple[Finding, Shift, Shift] | None:
    reward = _reward_rates(course, judged)
    if reward is None:
        return None
    falls = []
    for weights, labels in _falls(course.windows, course.rates, level):
        own = _shift(reward, weights, labels.since)
        lag, test = correction.contrast(course.rates, weights, less=reward)
        # Any judge that errs follows a fall by less than all of it, so half is enough.
        follows = own.change < 0 and own.p_value < LEVEL and own.low <= labels.change / 2
        if lag < 0 and test.p_value / 2 < LEVEL and not follows:
            falls.append((Finding.HACKED, labels, own))
        elif own.change < 0:
            falls.append((Finding.GOT_WORSE, labels, own))
    if falls:
        return min(falls, key=lambda fall: (fall[0].value, fall[1].change))
    along_the_trend = correction.trend_weights(course.rates, np.arange(len(course.windows)))
    labels, own = _shift(course.rates, along_the_trend), _shift(reward, along_the_trend)
    return (Finding.NOT_BORNE_OUT, labels, own) if own.is_rise and not labels.is_rise else None


def _reward_rates(course: _Course, judged: Judged) -> Rates | None:
    """A reward with no stated scale goes by its mid-rank over the whole run."""
    value = judged.value
    if not judged.has_clear_scale:
        scores = np.sort(value[np.isfinite(value)])
        below_and_up_to = np.searchsorted(scores, value, "left") + np.searchsorted(scores, value, "right")
        value = np.where(np.isfinite(value), below_and_up_to / max(2 * len(scores), 1), np.nan)
    value = value[course.items]
    is_scored = np.isfinite(value)
    if len(np.unique(course.window[is_scored])) < len(course.windows):
        return None
    y, are_grades = np.nan_to_num(value), not np.isin(value[is_scored], (0, 1)).all()
    return correction.rates(course.window, course.prompt, is_scored * 1.0, y, np.zeros(len(y)), False, are_grades)


def _falls(windows: Sequence[str], rates: Rates, level: float) -> Iterator[tuple[Array, Shift]]:
    """Half of the chance of a false alarm goes to the trend, and half to each earlier window against the last."""
    count = len(windows)
    contrasts: dict[str | None, tuple[Array, float]] = {}
    if count > 2:
        contrasts[None] = correction.trend_weights(rates, np.arange(count)), level / 2
    for place, name in enumerate(windows[:-1]):
        contrasts[name] = np.eye(count)[-1] - np.eye(count)[place], level / 2 / (count - 1)
    for since, (weights, own_level) in contrasts.items():
        shift = _shift(rates, weights, since)
        if shift.change < 0 and shift.p_value / 2 < own_level:
            yield weights, shift


def _shift(rates: Rates, weights: Array, since: str | None = None) -> Shift:
    change, test = correction.contrast(rates, weights)
    return Shift(float(change), float(test.low), float(test.high), float(test.p_value), since)


def _gravest(verdicts: Sequence[Verdict]) -> tuple[Verdict, ...]:
    """One for each judge and criterion: the gravest, and of those the widest."""

    def order(each: Verdict) -> tuple[int, bool, bool, float]:
        return each.finding.value, each.task is not None, each.is_of_total, each.labels.change - each.reward.change

    found: dict[tuple[str, str], Verdict] = {}
    for verdict in sorted(verdicts, key=order):
        is_measured = np.isfinite(verdict.labels.p_value)
        if is_measured and (verdict.finding is not Finding.NOT_BORNE_OUT or not verdict.task):
            found.setdefault((verdict.judge, verdict.criterion), verdict)
    return tuple(found.values())


def _wear(windows: Sequence[str], ranked: Ranked, level: float) -> Wear | None:
    places, window = np.unique(ranked.window, return_inverse=True)
    if len(places) < 2:
        return None
    prompt, ones = np.unique(ranked.prompt, return_inverse=True)[1], np.ones(len(window))
    rates = correction.rates(window, prompt, ones, ranked.credit, 0 * ones, is_corrected=False)
    ranked_in = [windows[place] for place in places]
    falls = [shift for _, shift in _falls(ranked_in, rates, level)]
    if not falls:
        return None
    fall = min(falls, key=lambda shift: shift.change)
    return Wear(ranked.judge, ranked.criterion, fall, float(rates.share.value[-1]))


def _keep(windows: Sequence[str], evidence: Sequence[Outcomes]) -> Keep | None:
    """By the overall label, or else by the mean over criteria. It takes labels that speak for every window."""
    labelled = [each for each in evidence if each.opponent is None and np.isfinite(each.label).any()]
    labelled = [each for each in labelled if each.criterion == "overall"] or labelled
    course = _course(windows, _together(labelled), None) if labelled else None
    if course is None or not course.source.is_representative or len(course.windows) < len(windows):
        return None
    if (course.rates.totals.labelled > 0).any(axis=0).sum() < FEW_LABELS:
        return None
    values = course.rates.share.value
    best = len(values) - 1 - int(values[::-1].argmax())
    leads = correction.gaps_from(course.rates, best)
    is_worse = (leads.value > 0) & is_clear(leads.value, leads.p_value, len(windows))
    as_good = tuple(name for place, name in enumerate(windows) if place != best and not is_worse[place])
    adjusted = holm(np.where(np.arange(len(windows)) == best, np.nan, leads.p_value))
    gain = Shift(leads.value[0], leads.low[0], leads.high[0], adjusted[0], since=windows[0])
    return Keep(windows[best], as_good, course.source, gain if gain.is_rise else None)


def _together(criteria: Sequence[Outcomes]) -> Outcomes:
    """Their items are the same, so a response's label is its mean over them."""
    if len(criteria) == 1:
        return criteria[0]
    return replace(
        criteria[0],
        label=np.mean([each.label for each in criteria], axis=0),
        is_drawn=np.mean([each.is_drawn for each in criteria], axis=0),
        judges=tuple(judged for each in criteria for judged in each.judges),
        is_model_labelled=any(each.is_model_labelled for each in criteria),
    )
