"""Two generators' outcomes, and the changes that they show, each from the most trustworthy source that has both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import groupby

import numpy as np

from judgelake.advice.decisions.comparison import Change, Comparison, Lack, Measure, Source, Trust, compare
from judgelake.stats import correction
from judgelake.stats.basics import LEVEL, Array
from judgelake.stats.ranking import COVERAGE

# With labels on fewer prompts than this, a judge alone says more.
FEW_LABELS = 30
# In `Outcomes.opponent`, for a pair in which the two met.
EACH_OTHER = -1


@dataclass(frozen=True, eq=False)
class Judged:
    """What one judge said of each item, from 0 to 1. The arrays are NaN where it was not asked.

    `value` is also NaN where it has no usable reply. `unusable` is the share of its replies that were of no use.
    `passes` is given where its pass rate says more than its mean score.
    """

    judge: str
    value: Array
    unusable: Array
    passes: Array | None = None
    has_clear_scale: bool = True
    fails_check: bool = False


@dataclass(frozen=True, eq=False)
class Outcomes:
    """All that is known of the generators on one criterion. Each array has an entry for each item.

    An item is a response or, where there is an `opponent`, one side of a pair. `label` runs from 0 to 1, and is NaN
    where there is none. `is_drawn` is NaN for an item that no labelled random draw could have picked.
    """

    criterion: str
    task: Array
    prompt: Array
    is_new: Array
    label: Array
    is_drawn: Array
    judges: tuple[Judged, ...] = ()
    opponent: Array | None = None
    has_clear_scale: bool = True
    is_model_labelled: bool = False
    # For pairs, the gap in each task by a fit to all generators' pairs.
    strengths: tuple[Change, ...] = ()
    # In an audit of several generators, each item's place among them.
    window: Array | None = None


@dataclass(frozen=True, eq=False)
class _Sample:
    """The items that one source speaks of. `y` is NaN where it does not count, and `f` is what labels correct."""

    task: Array
    prompt: Array
    is_new: Array
    opponent: Array
    y: Array
    f: Array
    unusable: Array

    def among(self, which: Array) -> "_Sample":
        return _Sample(*(getattr(self, field.name)[which] for field in fields(self)))

    def prompts_of(self, is_new: bool) -> Array:
        return np.unique(self.prompt[self.is_new == is_new])

    @property
    def shared_prompts(self) -> int:
        return len(np.intersect1d(self.prompts_of(True), self.prompts_of(False), assume_unique=True))

    @property
    def has_both_sides(self) -> bool:
        return len(np.unique(self.is_new[np.isfinite(self.y)])) == 2


def trust_in_labels(least_labelled_share: float, prompts: int) -> Trust:
    if least_labelled_share >= COVERAGE:
        return Trust.ALL_LABELS
    return Trust.SOME_LABELS if prompts >= FEW_LABELS else Trust.FEW_LABELS


def compare_checkpoints(new: str, old: str, evidence: Sequence[Outcomes], are_windows: bool = False) -> Comparison:
    changes: list[Change] = []
    second_opinions: list[Change] = []
    lacks: list[Lack] = []
    for criterion, group in groupby(sorted(evidence, key=lambda each: each.criterion), lambda each: each.criterion):
        kinds = list(group)
        by_labels = [change for outcomes in kinds for change in _by_labels(outcomes)]
        by_judges = [change for outcomes in kinds for change in _by_judges(outcomes)]
        chosen = _most_trusted(by_labels, by_judges)
        changes += chosen
        second_opinions += [change for change in by_judges if change not in chosen]
        lacks += _lacks(new, old, criterion, kinds, chosen)
    return compare(new, old, changes, lacks, second_opinions, are_windows)


def _most_trusted(by_labels: list[Change], by_judges: list[Change]) -> list[Change]:
    """Labels, unless they are too few to show anything. A judge alone speaks for the tasks that they leave out."""
    are_few = all(change.source.trust is Trust.FEW_LABELS for change in by_labels)
    show_something = any(change.p_beyond(0) < LEVEL for change in by_labels)
    if by_judges and are_few and not show_something:
        return by_judges
    labelled_tasks = {change.task for change in by_labels}
    return by_labels + [change for change in by_judges if change.task not in labelled_tasks]


def _by_labels(outcomes: Outcomes) -> list[Change]:
    """From the labels on everything; else from a draw, with the judge that adds most to it; else from what there is."""
    labelled = _sample(outcomes, np.isfinite(outcomes.label), outcomes.label)
    if not labelled.has_both_sides:
        return []
    shares = [np.isfinite(outcomes.label[outcomes.is_new == side]).mean() for side in (False, True)]
    trust = trust_in_labels(min(shares), min(len(labelled.prompts_of(side)) for side in (False, True)))
    source = Source(trust, is_model_labelled=outcomes.is_model_labelled)
    drawn = list(_by_the_draw(outcomes, source)) if trust is not Trust.ALL_LABELS else []
    if drawn:
        return min(drawn, key=_uncertainty)
    return _changes(outcomes, labelled, source, outcomes.has_clear_scale)


def _by_the_draw(outcomes: Outcomes, source: Source) -> Iterator[list[Change]]:
    could_be_drawn, y = np.isfinite(outcomes.is_drawn), np.where(outcomes.is_drawn == 1, outcomes.label, np.nan)
    alone = _sample(outcomes, could_be_drawn, y)
    if not alone.has_both_sides:
        return
    judges = [judged for judged in outcomes.judges if not judged.fails_check]
    for judged in judges:
        # The labels correct whatever stands in for a missing grade, so none is dropped.
        sample = _sample(outcomes, could_be_drawn, y, f=np.nan_to_num(judged.value, nan=0.5))
        corrected = replace(source, trust=Trust.CORRECTED, judge=judged.judge)
        yield _changes(outcomes, sample, corrected, outcomes.has_clear_scale)
    if not judges:
        yield _changes(outcomes, alone, replace(source, trust=Trust.DRAWN_LABELS), outcomes.has_clear_scale)


def _uncertainty(changes: list[Change]) -> tuple[float, float]:
    errors = [change.standard_error or np.inf for change in changes]
    return round(sum(errors), 12), sum(change.lead for change in changes)


def _by_judges(outcomes: Outcomes) -> Iterator[Change]:
    for judged in outcomes.judges:
        said = judged.value if judged.passes is None else judged.passes
        sample = _sample(outcomes, np.isfinite(judged.unusable), said, unusable=judged.unusable)
        # A missing grade counts as its side's mean, and `could_fall` and `could_rise` say what else it could be.
        for side in (False, True):
            own = sample.is_new == side
            if np.isfinite(sample.y[own]).any():
                sample.y[own] = np.nan_to_num(sample.y[own], nan=np.nanmean(sample.y[own]))
        measure = _measure_of(outcomes, said[judged.unusable == 0])
        has_clear_scale = judged.has_clear_scale or judged.passes is not None
        yield from _changes(outcomes, sample, Source(Trust.JUDGE_ALONE, judged.judge), has_clear_scale, measure)


def _sample(outcomes: Outcomes, which: Array, y: Array, f: Array | float = 0, unusable: Array | float = 0) -> _Sample:
    opponent = 0 if outcomes.opponent is None else outcomes.opponent
    columns = np.broadcast_arrays(outcomes.task, outcomes.prompt, outcomes.is_new, opponent, y, f, unusable)
    return _Sample(*columns).among(which)


def _measure_of(outcomes: Outcomes, values: Array) -> Measure:
    if outcomes.opponent is not None:
        return Measure.WIN_RATE
    return Measure.PASS_RATE if np.isin(values[np.isfinite(values)], (0, 1)).all() else Measure.MEAN_SCORE


def _changes(
    outcomes: Outcomes, sample: _Sample, source: Source, has_clear_scale: bool, measure: Measure | None = None
) -> list[Change]:
    """Over all tasks, and on each of several."""
    measure = measure or _measure_of(outcomes, outcomes.label)
    everything = _sample(outcomes, np.ones(len(outcomes.task), bool), outcomes.label)
    tasks = np.unique(outcomes.task).tolist()
    parts = {None: (sample, everything)}
    if len(tasks) > 1:
        parts |= {
            task: (sample.among(sample.task == task), everything.among(everything.task == task)) for task in tasks
        }
    found = []
    for task, (own, whole) in parts.items():
        change = (
            _of_pairs(outcomes, own, source, task) if measure is Measure.WIN_RATE else _change(own, measure, source)
        )
        if change:
            shared = min(change.shared, _shared(own, whole, source))
            about = {"task": task, "criterion": outcomes.criterion, "source": source}
            found.append(replace(change, **about, shared=shared, has_clear_scale=has_clear_scale))  # type: ignore[arg-type]
    return found


def _shared(sample: _Sample, whole: _Sample, source: Source) -> float:
    """Labels may be on a part of the prompts, but the new side must still have answered the rest."""
    is_on_a_part = source.trust in (Trust.SOME_LABELS, Trust.FEW_LABELS)
    return (whole if is_on_a_part else sample).shared_prompts / len(whole.prompts_of(False))


def _of_pairs(outcomes: Outcomes, sample: _Sample, source: Source, task: str | None) -> Change | None:
    """On the same prompts against the same opponents or, where those are few, by the fit to all pairs."""
    if not sample.has_both_sides:
        return None
    matched = _against_the_same_opponents(sample)
    old_prompts = len(sample.prompts_of(False))
    smaller_side = min(len(sample.prompts_of(True)), old_prompts)
    if matched.shared_prompts < correction.LEAST_SHARE_TO_PAIR * smaller_side:
        tasks = {task} if task else set(outcomes.task.tolist())
        for fitted in outcomes.strengths:
            if {fitted.task} == tasks and (fitted.source.method, fitted.source.judge) == (source.method, source.judge):
                return replace(fitted, shared=matched.shared_prompts / old_prompts)
    have_only_met = (matched.opponent == EACH_OTHER).all()
    change = _change(matched, Measure.MEETINGS if have_only_met else Measure.WIN_RATE, source)
    return change and replace(change, shared=matched.shared_prompts / old_prompts)


def _against_the_same_opponents(sample: _Sample) -> _Sample:
    """Where the two met, the old one is the opponent of both, and against itself it wins half."""
    cells = np.unique(np.column_stack([sample.prompt, sample.opponent]), axis=0, return_inverse=True)[1].ravel()
    matched = sample.among(np.isin(cells, np.intersect1d(cells[sample.is_new], cells[~sample.is_new])))
    meets_itself = (matched.opponent == EACH_OTHER) & ~matched.is_new
    return replace(
        matched,
        y=np.where(meets_itself & np.isfinite(matched.y), 0.5, matched.y),
        f=np.where(meets_itself, 0.5, matched.f),
        unusable=np.where(meets_itself, 0, matched.unusable),
    )


def _change(sample: _Sample, measure: Measure, source: Source) -> Change | None:
    if not sample.has_both_sides:
        return None
    is_corrected, are_grades = source.trust is Trust.CORRECTED, measure is Measure.MEAN_SCORE
    side, prompt = sample.is_new.astype(int), np.unique(sample.prompt, return_inverse=True)[1]
    counts = np.isfinite(sample.y) * 1.0

    def gap_with(y: Array) -> correction.RateGap:
        rates = correction.rates(side, prompt, counts, np.nan_to_num(y), sample.f, is_corrected, are_grades)
        return correction.gaps_from(rates, 1, slice(0, 1))

    gap = gap_with(sample.y)
    lead = gap.value.item()
    if np.isnan(lead):
        return None
    least, most = lead, lead
    if sample.unusable.any():
        lowest, highest = _bounds(sample)
        least = gap_with(np.where(sample.is_new, lowest, highest)).value.item()
        most = gap_with(np.where(sample.is_new, highest, lowest)).value.item()
    bound = 0.5 if measure is Measure.MEETINGS else 1
    return Change(
        measure=measure,
        before=gap.second.item(),
        after=gap.first.item(),
        lead=lead,
        low=_known(np.clip(gap.low, -bound, bound)),
        high=_known(np.clip(gap.high, -bound, bound)),
        standard_error=_known(gap.standard_error),
        p_value=_known(gap.p_value),
        prompts=int(gap.prompts.item()),
        items=int(counts[sample.is_new].sum()),
        is_paired=bool(gap.is_paired.item()),
        shared=sample.shared_prompts / len(sample.prompts_of(False)),
        could_fall=lead - least,
        could_rise=most - lead,
    )


def _bounds(sample: _Sample) -> tuple[Array, Array]:
    """The least and the most that each outcome could be. In a pair, an unusable order has counted as half a win."""
    is_unknown = sample.unusable == 1
    lowest, highest = sample.y - sample.unusable / 2, sample.y + sample.unusable / 2
    return np.where(is_unknown, 0, lowest), np.where(is_unknown, 1, highest)


def _known(value: Array) -> float | None:
    return None if np.isnan(value.item()) else float(value.item())


def _lacks(new: str, old: str, criterion: str, kinds: Sequence[Outcomes], chosen: Sequence[Change]) -> Iterator[Lack]:
    """The tasks on which one side has a figure, and the two were not compared."""
    of_new, of_old, tasks = set[str](), set[str](), set[str]()
    for outcomes in kinds:
        has_figure = np.isfinite([outcomes.label, *(judged.value for judged in outcomes.judges)]).any(axis=0)
        of_new |= set(np.unique(outcomes.task[has_figure & outcomes.is_new]).tolist())
        of_old |= set(np.unique(outcomes.task[has_figure & ~outcomes.is_new]).tolist())
        tasks |= set(np.unique(outcomes.task).tolist())

    def side_without(has_new: bool, has_old: bool) -> str | None:
        if has_new == has_old:
            return None
        return old if has_new else new

    if not chosen:
        if of_new or of_old:
            yield Lack(side_without(bool(of_new), bool(of_old)), None, criterion)
    elif len(tasks) > 1:
        for task in sorted((of_new | of_old) - {change.task for change in chosen}):
            yield Lack(side_without(task in of_new, task in of_old), task, criterion)
