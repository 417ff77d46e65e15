"""Decisions as the DataFrames that tables and charts are drawn from."""

from collections.abc import Iterator
from dataclasses import asdict

import pandas as pd

from judgelake.advice.decisions.comparison import Measure, Trust
from judgelake.advice.evidence.generators import Focus, read_generators
from judgelake.advice.evidence.watching import PROBES, WORST_FIRST
from judgelake.advice.judges import Judges
from judgelake.advice.sentences.comparison import source_of
from judgelake.advice.sentences.costs import MERITS
from judgelake.advice.sentences.generators import place_of
from judgelake.advice.sentences.watching import described
from judgelake.warehouse.marts import Marts
from judgelake.wording.figures import is_known

REWARD_NOTE = (
    "A dashed line is a judge's own figure, and a solid one comes from the labels. If the solid line falls while the "
    "dashed one does not, the judge is being fooled. Bands are 95% intervals."
)
RANKING_TITLE = "Ranking within prompts, over the run"
RANKING_NOTE = "How often a judge scores the better of two responses to one prompt higher. Guessing gets 50%."
_RANKING_BY_STEP = """
    select criterion, generator, judge as source, 'labels' as method, 'within_prompt' as measure, accuracy as value,
        ci_low, ci_high
    from mart_within_prompt join dim_generators using (dataset, generator)
    where dataset = $dataset and task is null and coalesce(judge = $judge, true) order by place, generator, judge"""


def strategies(judges: Judges) -> pd.DataFrame:
    """Every strategy, the cheapest first, with the standing that the answer's sentences give it."""
    rows = judges.marts.mart("mart_strategies_by_basis", scope=judges.where.scope, basis=judges.where.basis)
    weighed = judges.strategies.every
    rows = rows.set_index("strategy").loc[[each.strategy for each in weighed]].reset_index()
    return rows.assign(run_as=[each.run_as for each in weighed], merit=[MERITS[each.merit] for each in weighed])


def probes(marts: Marts) -> pd.DataFrame:
    """The worst first."""
    rows = marts.mart(PROBES, WORST_FIRST)
    on = [f", on {criterion}" if is_known(criterion) else "" for criterion in rows["criterion"]]
    copies = [described(probe) + place for probe, place in zip(rows["probe"], on, strict=True)]
    return rows.assign(copy=copies, copy_wins=rows["rate"])


def by_step(marts: Marts, focus: Focus) -> Iterator[tuple[str, pd.DataFrame]]:
    """For generators that came one after another: what a judge says of each, and what labels say, by criterion."""
    generators = read_generators(marts, focus, with_totals=True)
    if len(generators.names) < 2 or not generators.are_in_order:
        return
    series = [each for each in generators.series if each.measure is not Measure.STRENGTH]
    for task, criterion in dict.fromkeys((each.task, each.criterion) for each in series):
        own = [each for each in series if (each.task, each.criterion) == (task, criterion)]
        # Where the labels are ratings, they are drawn as they are, and not cut to pass or fail.
        are_ratings = any(each.measure is Measure.MEAN_SCORE and not each.source.is_judge_alone for each in own)
        measure = Measure.MEAN_SCORE if are_ratings else own[0].measure
        own = [each for each in own if each.measure is measure]
        if any(each.source.trust is Trust.CORRECTED for each in own):
            own = [each for each in own if each.source.judge]
        rows = [{**asdict(figure), "source": source_of(each.source)} for each in own for figure in each.figures]
        rows.sort(key=lambda row: generators.names.index(row["generator"]))
        yield place_of(generators, task, criterion), pd.DataFrame(rows)


def ranking_by_step(marts: Marts, focus: Focus) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each criterion, how well each judge ranks the responses to one prompt, window by window."""
    rows = marts.sql(_RANKING_BY_STEP, judge=focus.judge)
    for criterion, own in rows.groupby("criterion"):
        if own["generator"].nunique() > 1:
            yield "" if criterion == "overall" else str(criterion), own
