"""Is one generator better than another?"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from judgelake.warehouse.marts import Marts
from judgelake.wording.figures import counted, interval, is_known, listed, percent

SHOWN = 4
_CONTESTS = """
    with figures as (
        select task, 'strength' as measure, 'overall' as criterion, method, judge, stretch, labels,
            strength is null as is_unfit
        from mart_generator_strength where dataset = $dataset
        union all
        select task, measure, criterion, method, judge, stretch, labels, false
        from mart_generator_rate where dataset = $dataset and measure = 'pass'
    ),
    contests as (
        select task, measure, criterion, method, judge, avg(stretch) as stretch, sum(labels) as labels,
            bool_and(is_unfit) as is_unfit
        from figures group by all
    )
    -- A correction goes first while its draw holds most of the labels.
    select * exclude (stretch, labels, is_unfit) from contests
    order by task, measure desc, criterion != 'overall', criterion, is_unfit, method = 'judge',
        if(method = 'corrected', labels * greatest(stretch, 1.01), labels) desc nulls last, judge"""


@dataclass(frozen=True)
class Contest:
    """The generators of one task, by one measure, according to the labels, a judge or both."""

    marts: Marts
    task: str
    measure: str
    criterion: str
    method: str
    judge: str | None

    @property
    def source(self) -> str:
        return {
            "labels": "the labels",
            "judge": f"{self.judge} alone, uncorrected",
            "corrected": f"{self.judge}, corrected by labels",
        }[self.method]

    @cached_property
    def standings(self) -> pd.DataFrame:
        about = {"task": self.task, "method": self.method, "judge": self.judge}
        if self.measure == "strength":
            return self.marts.mart("mart_generator_strength", "group_name, strength desc, generator", **about)
        order = "rate desc, generator"
        return self.marts.mart("mart_generator_rate", order, measure="pass", criterion=self.criterion, **about)

    @cached_property
    def gaps(self) -> pd.DataFrame:
        about = {name: getattr(self, name) for name in ("task", "measure", "criterion", "method", "judge")}
        return self.marts.mart("mart_generator_gaps", "generator_a, generator_b", **about)


def contests_of(marts: Marts) -> list[Contest]:
    """For each task and measure, the most trustworthy comes first."""
    return [
        Contest(marts, row.task, row.measure, row.criterion, row.method, row.judge if is_known(row.judge) else None)
        for row in marts.sql(_CONTESTS).itertuples()
    ]


def versus(contest: Contest, new: str, old: str) -> tuple[str, str]:
    """A headline, and the figure behind it."""
    first, second = sorted((new, old))
    gaps = contest.gaps
    row = next(gaps[(gaps["generator_a"] == first) & (gaps["generator_b"] == second)].itertuples(), None)
    if row is None:
        return f"Cannot tell: {new} and {old} are not ranked together.", "They need pairs that link them."
    scale = (1 if first == new else -1) * (100 if contest.measure == "pass" else 1)
    unit = "points of pass rate" if contest.measure == "pass" else "points of strength"
    lead = scale * row.gap + 0.0
    figure = (
        f"According to {contest.source}, {new} is {abs(lead):.1f} {unit} {'behind' if lead < 0 else 'ahead of'} {old}"
    )
    if not is_known(row.ci_low):
        return f"Cannot tell yet whether {new} is better than {old}.", f"{figure}, on too few prompts for an interval."
    low, high = sorted((scale * row.ci_low, scale * row.ci_high))
    figure += f" (95% interval of its lead: {low:+.1f} to {high:+.1f})."
    if not row.is_clear:
        allowing = " That is not clear once all the comparisons are allowed for." if low * high > 0 else ""
        return f"Cannot tell yet whether {new} is better than {old}.", figure + allowing
    verdict = f"{new} is {'better' if lead > 0 else 'worse'} than {old}."
    return (f"Uncorrected: {contest.judge} finds that {verdict}" if contest.method == "judge" else verdict), figure


def cautions(contest: Contest) -> Iterator[str]:
    rows = contest.standings
    if contest.method == "judge":
        yield (
            "These intervals leave out the judge's own bias, which can crown the wrong generator. To correct it, "
            "label what `judgelake sample --count 100` draws."
        )
    elif contest.method == "corrected":
        yield _labels_saved(contest)
    elif _has_unlabelled(contest):
        yield (
            "Only part of the data has labels, so this holds only if that part is a random sample. If it is, "
            "`judgelake sample --existing` lets a judge add to it."
        )
    if contest.measure == "strength":
        yield from (f"There are no strengths where {problem}." for problem in rows["problem"].dropna().unique())
        if rows["group_name"].nunique() > 1:
            yield "No pairs link some of these generators to the rest, so each group is ranked apart."
    for draw in contest.marts.mart("mart_draws", is_latest=True, is_complete=False, method="random").itertuples():
        yield f"{draw.labelled:,} of the {draw.drawn:,} {draw.subject} drawn have a label. A correction needs 95%."


def _has_unlabelled(contest: Contest) -> bool:
    if contest.measure == "strength":
        lacking = "from fct_pairs where no_label_reason in ('unrated', 'too_few_raters', 'easy', 'disputed')"
    else:
        lacking = "from fct_grades where not is_labelled"
    return bool(
        len(contest.marts.sql(f"select 1 {lacking} and dataset = $dataset and task = $task limit 1", task=contest.task))
    )


def _labels_saved(contest: Contest) -> str:
    rows = contest.standings.dropna(subset="stretch").sort_values("stretch")
    if rows.empty:
        return f"It is not known whether {contest.judge} saved any labels."
    typical = rows.iloc[(len(rows) - 1) // 2]
    saved = max(round(typical.labels_saved), 0)
    little = " That is almost none: the labels alone would do as well." if typical.stretch < 1.05 else ""
    return (
        f"For a typical generator, {contest.judge} saved about {counted(saved, 'label')} beside the "
        f"{typical.labels:,.0f} that were made.{little}"
    )


def described(row: Any, measure: str) -> str:
    if measure == "pass":
        figure, bounds = f"passes {percent(row.rate)}", interval(row.ci_low, row.ci_high)
    else:
        figure, bounds = f"{row.strength:.0f}", f"{row.ci_low:.0f} to {row.ci_high:.0f}"
    return f"{row.generator} {figure}" + (f" ({bounds})" if is_known(row.ci_low) else "")


def sentences(marts: Marts) -> Iterator[str]:
    """For the answer: the most trustworthy contest of each task, where there are few tasks."""
    of_task: dict[str, Contest] = {}
    for contest in contests_of(marts):
        of_task.setdefault(contest.task, contest)
    if len(of_task) > SHOWN:
        yield "Each task has a ranking of its own, on the dashboard's Generators page."
        return
    for task, contest in of_task.items():
        prefix = f"On {task}: " if len(of_task) > 1 else ""
        yield from (prefix + sentence for sentence in _ranking(contest))


def _ranking(contest: Contest) -> Iterator[str]:
    rows = [row for row in contest.standings.itertuples() if is_known(row.rank_best)]
    if len(rows) < 2:
        return
    if contest.measure == "pass" or len({row.group_name for row in rows}) == 1:
        yield " ".join(versus(contest, rows[0].generator, rows[1].generator))
        more = f", ahead of {len(rows) - SHOWN} more" if len(rows) > SHOWN else ""
        yield f"The order is {listed([described(row, contest.measure) for row in rows[:SHOWN]])}{more}."
    yield from cautions(contest)
