"""A dataset's generators: which figures to show, and which of them to compare."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from judgelake.advice.decisions.checkpoints import trust_in_labels
from judgelake.advice.decisions.comparison import Comparison, Measure, Source, Trust, shown_beyond

# More generators than this are not compared two by two in words.
MOST_COMPARED = 4
Compare = Callable[[str, str], Comparison]


@dataclass(frozen=True)
class Generator:
    """Those of one ingest share a `place`. Only those of a recorded run have a `last_step`."""

    generator: str
    place: int
    last_step: int | None
    is_newest: bool


@dataclass(frozen=True)
class Figure:
    """One generator's figure from one source. `share` is `value` on a scale from 0 to 1."""

    task: str
    criterion: str
    measure: str
    method: str
    judge: str | None
    generator: str
    value: float
    ci_low: float | None
    ci_high: float | None
    share: float
    labels: int | None = None
    labelled_share: float = 0
    labels_saved: float | None = None
    stretch: float | None = None
    scale_low: float | None = None
    scale_high: float | None = None
    # A rubric's weighted total, which only repeats its criteria.
    is_total: bool = False


@dataclass(frozen=True)
class Series:
    """The generators' figures on one task and criterion, by one measure and from one source."""

    task: str
    criterion: str
    measure: Measure
    source: Source
    figures: tuple[Figure, ...]

    def of(self, generator: str) -> Figure | None:
        return next((figure for figure in self.figures if figure.generator == generator), None)

    @property
    def stretch(self) -> float:
        return fmean(figure.stretch or 1 for figure in self.figures)


@dataclass(frozen=True)
class Generators:
    """`order` has the oldest first."""

    order: tuple[Generator, ...]
    figures: tuple[Figure, ...]
    # Those that never won or never lost, and so have no strength, each with its share of wins.
    unrated: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def names(self) -> list[str]:
        """Of those that have been measured."""
        measured = {figure.generator for figure in self.figures} | self.unrated.keys()
        return [each.generator for each in self.order if each.generator in measured]

    @property
    def newest(self) -> str | None:
        return next((each.generator for each in self.order if each.is_newest and each.generator in self.names), None)

    @property
    def are_in_order(self) -> bool:
        return len({each.place for each in self.order}) == len(self.order)

    @cached_property
    def series(self) -> list[Series]:
        return list(_series_of(self.figures))

    @cached_property
    def shown(self) -> list[Series]:
        """For each task and criterion, the source that covers the most generators, and then the most trustworthy."""
        shown = []
        for _, group in itertools.groupby(self.series, lambda each: (each.task, each.criterion)):
            candidates = list(group)
            best = max(candidates, key=lambda each: (len(each.figures), each.source.trust, each.stretch))
            if best.source.is_judge_alone:
                shown += [each for each in candidates if each.source.is_judge_alone]
            else:
                shown += [each for each in candidates if each.source == best.source]
        return shown

    @cached_property
    def best_first(self) -> list[str]:
        """By the mean of their figures. Of two that are level, the later goes first."""
        shares: dict[str, list[float]] = {name: [] for name in reversed(self.names)}
        for series in self.shown:
            for figure in series.figures:
                shares[figure.generator].append(figure.share)
        for name, share in self.unrated.items():
            shares[name] = shares[name] or [share]
        return sorted((name for name in shares if shares[name]), key=lambda name: -round(fmean(shares[name]), 12))

    def are_windows(self, *names: str) -> bool:
        return all(each.last_step is not None for each in self.order if each.generator in names)


def _series_of(figures: Sequence[Figure]) -> Iterator[Series]:
    def key(figure: Figure) -> tuple[str, str, str, str, str]:
        return figure.task, figure.criterion, figure.measure, figure.method, figure.judge or ""

    for (task, criterion, measure, method, judge), group in itertools.groupby(sorted(figures, key=key), key):
        own = tuple(group)
        if method == "labels":
            trust = trust_in_labels(min(each.labelled_share for each in own), min(each.labels or 0 for each in own))
        else:
            trust = Trust.CORRECTED if method == "corrected" else Trust.JUDGE_ALONE
        yield Series(task, criterion, Measure(measure), Source(trust, judge or None), own)


@dataclass(frozen=True)
class Contest:
    """The comparisons that the answer gives. `best_earlier` is set if the newest was compared with that one."""

    comparisons: tuple[Comparison, ...] = ()
    best_earlier: str | None = None
    # Comparisons that show a difference by themselves, but no more than the luckiest of so many would.
    near_things: int = 0


def contest_of(generators: Generators, compare: Compare) -> Contest:
    """The newest meets the best earlier one. Without a newest, the best few meet each other.

    A comparison's verdict is the same wherever it shows. So where two were chosen by their figures, and their gap may
    be only the luck of that choice, it is not given at all.
    """
    names, newest = generators.best_first, generators.newest
    if newest in names and (earlier := [name for name in names if name != newest]):
        against_the_best = compare(newest, earlier[0])
        previous = max(earlier, key=generators.names.index)
        is_set_beforehand = generators.are_in_order and previous == earlier[0]
        if is_set_beforehand or not _may_be_luck(against_the_best, len(earlier)):
            return Contest((against_the_best,), earlier[0])
        return Contest((compare(newest, previous),)) if generators.are_in_order else Contest(near_things=1)
    twos = itertools.combinations(names, 2) if len(names) <= MOST_COMPARED else itertools.pairwise(names[:3])
    every = [compare(new, old) for new, old in twos]
    sound = tuple(each for each in every if not _may_be_luck(each, math.comb(len(names), 2)))
    return Contest(sound, near_things=len(every) - len(sound))


def _may_be_luck(comparison: Comparison, chosen_among: int) -> bool:
    shows_something = bool(comparison.better or comparison.worse)
    return shows_something and not shown_beyond(comparison.changes, margin=0, chosen_among=chosen_among)
