"""The search itself, on gepa, and the one test of its winner. It knows nothing of judges' calls or the lake."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np

from judgelake.runner.labelled import Labelled
from judgelake.stats import gaps, kappa
from judgelake.stats.basics import LEVEL, Array
from judgelake.stats.clusters import Clusters
from judgelake.system.hashing import digest

# An edit is made after so many items, and must do better on them before it is tried on the choosing ones.
BATCH = 12
MOST_CHOOSING_PROMPTS = 100
_PART = "instructions"


class Spent(Exception):
    """What is left of the budget is needed for the final test."""


class Trials(Protocol):
    def credits(self, instructions: str, items: Sequence[Labelled]) -> Array:
        """What the judge earns on each with these instructions. NaN where it made no attempt."""

    def edited(self, instructions: str, mistakes: Sequence[Labelled]) -> str:
        """New instructions, or the same ones."""


@dataclass(frozen=True)
class Split:
    """The editor reads mistakes on the first, the second choose among its edits, and the last test the winner."""

    teaching: list[Labelled]
    choosing: list[Labelled]
    held_out: list[Labelled]

    @classmethod
    def of(cls, items: Sequence[Labelled]) -> "Split":
        working = [item for item in items if not item.is_held_out]
        prompts = sorted({item.prompt for item in working}, key=lambda prompt: digest("choosing", prompt))
        choosing = set(prompts[: min(len(prompts) // 2, MOST_CHOOSING_PROMPTS)])
        return cls(
            [item for item in working if item.prompt not in choosing],
            [item for item in working if item.prompt in choosing],
            [item for item in items if item.is_held_out],
        )


def best_instructions(
    trials: Trials, original: str, split: Split, edits: int, advance: Callable[[int], object] = bool, seed: int = 0
) -> str:
    """The same trials always lead the same way, so a search that is run again finds all its calls saved."""
    import gepa

    adapter = _Adapter(trials, original, split, edits, advance)
    with suppress(Spent):
        gepa.optimize(
            {_PART: original},
            split.teaching,
            split.choosing,
            adapter,
            reflection_minibatch_size=BATCH,
            stop_callbacks=adapter.is_over,
            logger=SimpleNamespace(log=bool),
            seed=seed,
        )
    if adapter.failure:
        raise adapter.failure
    return adapter.best


class _Adapter:
    """gepa hides what goes wrong in an edit, and returns nothing once it is stopped. So this keeps both."""

    def __init__(
        self, trials: Trials, original: str, split: Split, edits: int, advance: Callable[[int], object]
    ) -> None:
        self._trials, self._split, self._edits_left, self._advance = trials, split, edits, advance
        self._turns_left = 5 * edits
        self.best, self._best_gain = original, 0.0
        self.failure: Exception | None = None
        self._of_original = trials.credits(original, split.choosing)

    def is_over(self, state: Any) -> bool:
        """A turn on which the judge makes no mistake needs no edit, and there may be nothing but those."""
        self._turns_left -= 1
        return self.failure is not None or self._edits_left <= 0 or self._turns_left < 0

    def evaluate(self, batch: list[Labelled], candidate: Mapping[str, str], capture_traces: bool = False) -> Any:
        from gepa import EvaluationBatch

        credits = self._trials.credits(candidate[_PART], batch)
        if (
            batch == self._split.choosing
            and (gain := float(gap_of(batch, credits, self._of_original).value)) > self._best_gain
        ):
            self.best, self._best_gain = candidate[_PART], gain
        mistakes = [item if credit < 1 else None for item, credit in zip(batch, credits, strict=True)]
        return EvaluationBatch([None] * len(batch), np.nan_to_num(credits).tolist(), mistakes)

    def make_reflective_dataset(self, candidate: Any, evaluated: Any, parts: Any) -> dict[str, list[dict[str, Any]]]:
        return {_PART: [{"mistake": item} for item in evaluated.trajectories if item]}

    def propose_new_texts(self, candidate: Mapping[str, str], dataset: Any, parts: Any) -> dict[str, str]:
        if mistakes := [each["mistake"] for each in dataset[_PART]]:
            self._edits_left -= 1
            self._advance(1)
            try:
                return {_PART: self._trials.edited(candidate[_PART], mistakes)}
            except Spent:
                self._edits_left = 0
            except Exception as error:
                self.failure = error
        return dict(candidate)


def gap_of(items: Sequence[Labelled], credits: Array, others: Array) -> gaps.Gap:
    """In accuracy for pairs, and in kappa for responses, as the answer measures them."""
    _, prompts = np.unique([item.prompt for item in items], return_inverse=True)
    _, tasks = np.unique([item.task for item in items], return_inverse=True)
    both = np.array([credits, others])
    counts, earned = np.isfinite(both), np.nan_to_num(both)
    if items[0].label in ("A", "B"):
        return gaps.paired_gap(Clusters(prompts, tasks), earned[0], counts[0], earned[1], counts[1])
    passes = np.array([item.label == "pass" for item in items])
    found = kappa.all_gaps(Clusters(prompts), passes * 1.0, (passes == (earned > 0.5)) * 1.0, counts)
    return gaps.Gap(**{name: values[0] for name, values in vars(found).items()})


def is_better(gap: gaps.Gap) -> bool:
    return bool(gap.value > 0 and gap.p_value < LEVEL)
