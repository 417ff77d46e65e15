"""One generator against another, on every task and criterion at once. The answer and the gate both ask here."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from judgelake.errors import InputError, suggest
from judgelake.stats.basics import LEVEL, holm
from judgelake.stats.ranking import COVERAGE
from judgelake.warehouse.marts import Marts
from judgelake.wording.figures import in_a_sentence, is_known, percent

# With fewer labels than this for either generator, a judge alone says more.
FEW_LABELS = 30
# `share` runs from 0 to 1. A score of 0 or 1 only repeats the pass rate, and a weighted total its criteria.
_FIGURES = """
    with figures as (
        select dataset, task, 'pass' as measure, criterion, method, judge, generator, rate as value, ci_low, ci_high,
            rate as share, 1 as span, items, labels, labels_saved, stretch
        from mart_generator_rate where measure = 'pass'
        union all by name
        select *, 'score' as measure, mean as value, scale_high - scale_low as span, (mean - scale_low) / span as share
        from mart_generator_scores
        union all by name
        select *, 'strength' as measure, 'overall' as criterion, strength as value, 1 as span,
            1 / (1 + pow(10, (1000 - strength) / 400)) as share
        from mart_generator_strength where strength is not null
    ),
    compared as (
        select *, max(share) over own - min(share) over own > 1e-9 or count(*) over own = 1 as stands_apart
        from figures where dataset = $dataset
        window own as (partition by task, criterion, method, judge, generator)
    ),
    totals as (
        select judge, 'overall' as criterion, 'judge' as method from fct_scores where dataset = $dataset and is_current
        group by all having not bool_or(fct_scores.criterion = 'overall')
    )
    select compared.*, totals.judge is not null as is_total
    from compared left join totals using (judge, criterion, method)
    qualify measure != 'score' or bool_or(stands_apart) over (partition by task, criterion, method, judge)
    order by task, criterion, measure, method, judge, generator"""
_GAPS = """
    from (from mart_generator_gaps union all by name from mart_generator_score_gaps)
    where dataset = $dataset and $new in (generator_a, generator_b) and $old in (generator_a, generator_b)"""
_SIZES = "select task, generator, count(*) from fct_responses where dataset = $dataset group by all"
_UNDECIDED = """
    select distinct task from fct_pairs
    where dataset = $dataset and no_label_reason in ('unrated', 'too_few_raters', 'easy', 'disputed')"""


def source_of(method: str, judge: Any) -> str:
    return {"labels": "the labels", "judge": f"{judge} alone, uncorrected"}.get(method, f"{judge}, corrected by labels")


def written(measure: str, value: float) -> str:
    return percent(value) if measure == "pass" else f"{value:.2f}" if measure == "score" else f"{value:.0f}"


@dataclass(frozen=True)
class Change:
    """From `old` to `new`, which are rows of `Checkpoints.figures`. The lead is a share, or in points of strength."""

    old: Any
    new: Any
    lead: float
    low: float
    high: float
    p_value: float
    # Whether labels stand behind it that are a random sample, or are all there could be.
    is_corrected: bool
    is_shown: bool = False

    @property
    def points(self) -> tuple[float, float, float]:
        """The lead and its interval, in points out of 100. For strengths, of the chance to win a meeting."""
        ends = np.array([self.lead, self.low, self.high])
        lead, low, high = 100 * (1 / (1 + 10 ** (-ends / 400)) - 0.5 if self.new.measure == "strength" else ends)
        return float(lead), float(low), float(high)

    def __str__(self) -> str:
        new, measure = self.new, self.new.measure
        name = {"pass": "pass rate", "score": "mean score", "strength": "strength"}[measure]
        scale, digits = {"pass": (100, 1), "score": (new.span, 2), "strength": (1, 0)}[measure]
        lead, low, high = (f"{scale * each:+.{digits}f}" for each in (self.lead, self.low, self.high))
        bounds = f"95% interval {low} to {high}" if is_known(self.low) else "too few prompts for an interval"
        return (
            f"according to {source_of(new.method, new.judge)}, the {name} goes from {written(measure, self.old.value)} "
            f"to {written(measure, new.value)} ({lead}{' points' * (measure == 'pass')}; {bounds})"
        )


@dataclass(frozen=True)
class Checkpoints:
    """A dataset's generators, on one criterion, task or judge, or else on all."""

    marts: Marts
    criterion: str | None = None
    task: str | None = None
    judge: str | None = None
    # As `source_of` words it. Without one, the most trustworthy figures are used.
    source: str | None = None

    @cached_property
    def every_figure(self) -> pd.DataFrame:
        rows = self.marts.sql(_FIGURES)
        for column, wanted in {"criterion": self.criterion, "task": self.task}.items():
            rows = rows[rows[column] == wanted] if wanted else rows
        if self.source:
            rows = rows.loc[[source_of(row.method, row.judge) == self.source for row in rows.itertuples()]]
        return rows[rows["judge"].isna() | (rows["judge"] == self.judge)] if self.judge else rows

    @cached_property
    def figures(self) -> pd.DataFrame:
        return self.every_figure if self.criterion else self.every_figure[~self.every_figure["is_total"]]

    @cached_property
    def order(self) -> pd.DataFrame:
        return self.marts.mart("dim_generators", "place, generator")

    @cached_property
    def names(self) -> list[str]:
        """Of those with a figure, the oldest first."""
        return [name for name in self.order["generator"] if name in set(self.figures["generator"])]

    @property
    def newest(self) -> str | None:
        return next((name for name in self.order[self.order["is_newest"]]["generator"] if name in self.names), None)

    def check_known(self, *names: str) -> None:
        every = self.marts.sql(_FIGURES)
        for column, wanted in {"criterion": self.criterion, "task": self.task, "judge": self.judge}.items():
            if wanted and wanted not in (known := set(every[column].dropna())):
                raise InputError(f'no generator has a figure for the {column} "{wanted}". {suggest(wanted, known)}')
        for name in set(names) - (known := set(self.order["generator"])):
            raise InputError(f'there is no generator "{name}" in "{self.marts.dataset}". {suggest(name, known)}')

    def trusted(self, names: list[str]) -> Iterator[tuple[pd.DataFrame, bool]]:
        """For each task, criterion and measure, the best figures that cover these generators, by generator.

        Where only judges alone cover them, each judge's come.
        """
        own = self.figures[self.figures["generator"].isin(names)]
        for _, rows in own.groupby(["task", "criterion"]):
            sources = [each for _, each in rows.groupby(["method", "judge"], dropna=False)]
            merits = [(each["generator"].nunique(), *self._merit(each)) for each in sources]
            for source, merit in zip(sources, merits, strict=True):
                if merit == max(merits):
                    yield from (
                        (each.set_index("generator", drop=False), merit[1] >= 3)
                        for _, each in source.groupby("measure")
                    )
                    if source["method"].iloc[0] != "judge":
                        break

    def _merit(self, rows: pd.DataFrame) -> tuple[int, float]:
        """Labels on everything, then a correction, then enough labels, then a judge alone, then a few labels."""
        method, task = rows["method"].iloc[0], rows["task"].iloc[0]
        if method == "corrected":
            return 3, rows["stretch"].fillna(1).mean()
        if method == "judge":
            return 1, 0
        sizes = [self._sizes.get((task, name), 0) for name in rows["generator"]]
        is_of_pairs = rows["measure"].iloc[0] == "strength"
        is_whole = task not in self._undecided if is_of_pairs else (rows["labels"] / sizes >= COVERAGE).all()
        return 4 if is_whole else 2 if rows["labels"].min() >= FEW_LABELS else 0, 0

    @cached_property
    def _sizes(self) -> dict[tuple[str, str], int]:
        return {(task, name): count for task, name, count in self.marts.sql(_SIZES).itertuples(index=False)}

    @cached_property
    def _undecided(self) -> set[str]:
        return set(self.marts.sql(_UNDECIDED)["task"])

    @cached_property
    def shown(self) -> list[pd.DataFrame]:
        return [rows for rows, _ in self.trusted(self.names)]

    @cached_property
    def best_first(self) -> list[str]:
        """By the mean of their figures. Of two that are level, the later goes first."""
        shares = {name: [rows["share"][name] for rows in self.shown if name in rows.index] for name in self.names}
        return sorted((name for name in reversed(self.names) if shares[name]), key=lambda name: -fmean(shares[name]))

    def changes(self, new: str, old: str, chosen_among: int = 1) -> list[Change]:
        """All are one family of tests. If the two were chosen by their figures, from so many twos, that counts too."""
        sign, about = 1 if new < old else -1, ["task", "criterion", "measure", "method", "judge"]
        gaps = {
            tuple(str(getattr(row, name)) for name in about[: 5 - (row.method == "labels")]): row
            for row in self.marts.sql(_GAPS, new=new, old=old).itertuples()
        }
        found = []
        for rows, is_corrected in self.trusted([new, old]):
            first = rows.iloc[0]
            if len(rows) == 2 and (gap := gaps.get(tuple(map(str, first[about[: 5 - (first.method == "labels")]])))):
                before, after = rows.loc[[old, new]].itertuples()
                low, high = sorted((sign * gap.ci_low, sign * gap.ci_high))
                found.append(Change(before, after, sign * gap.gap + 0.0, low, high, gap.p_value, is_corrected))
        adjusted = holm(np.array([change.p_value for change in found], float)) * chosen_among
        return [replace(change, is_shown=bool(p < LEVEL)) for change, p in zip(found, adjusted, strict=True)]

    def by_step(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """For generators that came one after another: what a judge says of each, and what labels say, by criterion."""
        if len(self.names) < 2 or not self.order["place"].is_unique:
            return
        rows = self.every_figure[self.every_figure["measure"] != "strength"].merge(self.order, on="generator")
        for _, own in rows.groupby(["task", "criterion"]):
            own = own[own["measure"] == own["measure"].min()]
            sources = [source_of(row.method, row.judge) for row in own.itertuples()]
            own = own.assign(source=sources)[(own["method"] != "labels") | ("corrected" not in set(own["method"]))]
            yield self.place_of(own.iloc[0]), own.sort_values("place")

    def place_of(self, row: Any) -> str:
        """What a figure is on, where there is more than one thing that it could be."""
        has_criteria = set(self.figures["criterion"]) != {"overall"}
        has_tasks = self.figures["task"].nunique() > 1
        parts = [in_a_sentence(row.criterion)] * has_criteria + [f'the task "{row.task}"'] * has_tasks
        return " in ".join(parts)
