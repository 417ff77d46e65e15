"""The one comparison of two things, whether they are judges, versions or checkpoints."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum

import numpy as np

from judgelake.stats.basics import LEVEL, holm, t_tail


class Measure(StrEnum):
    ACCURACY = "accuracy"
    KAPPA = "kappa"
    PASS_RATE = "pass"
    MEAN_SCORE = "score"
    # Of pairs: those in which the two met, those against the same opponents, or all of them through a fit.
    MEETINGS = "meetings"
    WIN_RATE = "win"
    STRENGTH = "strength"


class Trust(IntEnum):
    """How far a figure can be trusted, the least first."""

    FEW_LABELS = 0
    JUDGE_ALONE = 1
    SOME_LABELS = 2
    DRAWN_LABELS = 3
    CORRECTED = 4
    ALL_LABELS = 5


@dataclass(frozen=True)
class Source:
    """Who says so. `judge` is the one that stands alone, or that the labels correct."""

    trust: Trust = Trust.ALL_LABELS
    judge: str | None = None
    is_model_labelled: bool = False

    @classmethod
    def of_method(cls, method: str, judge: str | None) -> "Source":
        """From the marts' names, which do not say how many of the items have a label."""
        return cls({"judge": Trust.JUDGE_ALONE, "corrected": Trust.CORRECTED}.get(method, Trust.ALL_LABELS), judge)

    @property
    def is_judge_alone(self) -> bool:
        return self.trust is Trust.JUDGE_ALONE

    @property
    def is_representative(self) -> bool:
        """Whether labels stand behind it that are a random sample, or are all there could be."""
        return self.trust >= Trust.DRAWN_LABELS

    @property
    def method(self) -> str:
        """As the marts name it."""
        return {Trust.JUDGE_ALONE: "judge", Trust.CORRECTED: "corrected"}.get(self.trust, "labels")


@dataclass(frozen=True)
class Change:
    """From the old side to the new, on one task and criterion. None stands for all of them together.

    `lead` and its interval are shares of the scale, or are in kappa. The interval is None with too few prompts.
    """

    measure: Measure
    before: float
    after: float
    lead: float
    low: float | None
    high: float | None
    standard_error: float | None
    # Two-sided, and before any correction.
    p_value: float | None
    prompts: int
    items: int
    task: str | None = None
    criterion: str | None = None
    source: Source = Source()
    is_paired: bool = True
    # The share of the old side's prompts, or labelled items, that both sides have.
    shared: float = 1
    # How far the lead could move, whatever the unusable grades would have been.
    could_fall: float = 0
    could_rise: float = 0
    has_clear_scale: bool = True
    is_shown: bool = False

    def p_beyond(self, margin: float) -> float:
        """The p-value of a difference larger than `margin`, with the unusable grades all counting against it."""
        if self.p_value is None or not self.standard_error:
            return np.nan
        allowance = margin + (self.could_rise if self.lead < 0 else self.could_fall)
        if allowance == 0:
            return self.p_value
        t = (abs(self.lead) - allowance) / self.standard_error
        return float(np.clip(2 * t_tail(t, max(self.prompts - 1, 1)), self.p_value, 1))


@dataclass(frozen=True)
class Lack:
    """A task or criterion on which `side` has no figure. None for `side` means that no source covers both."""

    side: str | None
    task: str | None = None
    criterion: str | None = None


@dataclass(frozen=True)
class Comparison:
    """`second_opinions` are judges' own figures, where labels made the `changes`."""

    new: str
    old: str
    changes: tuple[Change, ...]
    lacks: tuple[Lack, ...] = ()
    second_opinions: tuple[Change, ...] = ()
    # A training run seldom repeats a prompt, so its windows need not share any.
    are_windows: bool = False

    @property
    def better(self) -> list[Change]:
        return [change for change in self.changes if change.is_shown and change.lead > 0]

    @property
    def worse(self) -> list[Change]:
        return [change for change in self.changes if change.is_shown and change.lead < 0]

    @property
    def widest(self) -> list[Change]:
        return _families(self.changes)[0]


def compare(
    new: str,
    old: str,
    changes: Sequence[Change],
    lacks: Sequence[Lack] = (),
    second_opinions: Sequence[Change] = (),
    are_windows: bool = False,
) -> Comparison:
    """Decide which of the changes are shown."""
    return Comparison(new, old, _marked(changes), tuple(lacks), _marked(second_opinions), are_windows)


def shown_beyond(changes: Sequence[Change], margin: float, chosen_among: int = 1) -> list[Change]:
    """Those that are shown to be larger than `margin`, if the two sides were chosen from so many twos.

    The widest figures are one family for Holm's correction, and their parts another. Each family wrongly shows a loss
    at most 2.5% of the time, so many small tasks neither raise false alarms nor drown a loss over all of them.
    """
    shown = []
    for family in _families(changes):
        adjusted = holm(np.array([change.p_beyond(margin) for change in family], float)) * chosen_among
        shown += [change for change, p_value in zip(family, adjusted, strict=True) if p_value < LEVEL]
    return shown


def _marked(changes: Sequence[Change]) -> tuple[Change, ...]:
    shown = shown_beyond(changes, margin=0)
    return tuple(replace(change, is_shown=change in shown) for change in changes)


def _families(changes: Sequence[Change]) -> tuple[list[Change], list[Change]]:
    over_tasks = [change for change in changes if change.task is None]
    widest = [change for change in over_tasks if change.criterion is None] or over_tasks
    return widest, [change for change in changes if change not in widest]
