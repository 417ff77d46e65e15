"""Is my new checkpoint better?"""

from dataclasses import replace

import streamlit as st

from judgelake.advice.checkpoints import Checkpoints
from judgelake.advice.decisions.generators import Generators, Series
from judgelake.advice.evidence.generators import Focus, read_generators
from judgelake.advice.sentences import generators as wording
from judgelake.advice.sentences.comparison import source_of
from judgelake.dashboards import charts, choices, frames, widgets
from judgelake.dashboards.data import Data
from judgelake.wording.figures import UNKNOWN, is_known

BEST = "The most trustworthy figures"
MOST_CHARTS = 6
_MEASURES = {"strength": "Strength, from pairs", "pass": "Pass rate", "score": "Mean score"}


def show(data: Data) -> None:
    widgets.title(
        "Generators",
        "A generator is a model or checkpoint that wrote responses. Is the new one better? A corrected figure is a "
        "judge's figure, adjusted by a random sample of labels.",
    )
    focus = _chosen_focus(data)
    found, by_any_source = Checkpoints(data, focus), replace(focus, method=None, judge=None)
    widgets.html("alerts", (found if focus == by_any_source else Checkpoints(data, by_any_source)).alarms())
    _question(found)
    widgets.html("notes", found.remarks(data.contents))
    widgets.html("table", wording.table(found.generators))
    _by_step(data, by_any_source)
    _one_measure(data, found.generators)


def _chosen_focus(data: Data) -> Focus:
    columns, focus = st.columns(3), Focus()
    every = read_generators(data, focus, with_totals=True)
    for column, name in zip(columns, ("task", "criterion"), strict=False):
        options = sorted({getattr(figure, name) for figure in every.figures if focus.has(figure)})
        with column:
            chosen = choices.choose(name.capitalize(), name, [choices.ANY, *options])
        focus = focus if chosen == choices.ANY else replace(focus, **{name: chosen})
    sources = {source_of(each.source): each.source for each in every.series if focus.has(each.figures[0])}
    with columns[2]:
        source = sources.get(choices.choose("According to", "according_to", [BEST, *sources]))
    return replace(focus, method=source.method, judge=source.judge) if source else focus


def _question(found: Checkpoints) -> None:
    """It opens on the comparison that the answer gives first."""
    names = found.generators.best_first
    if len(names) < 2:
        return
    opening = [name for each in found.contest.comparisons[:1] for name in (each.new, each.old)]
    names = list(dict.fromkeys([*opening, *names]))
    columns = st.columns(3)
    with columns[0]:
        new = choices.choose("Is this one better", "new", names)
    with columns[1]:
        old = choices.choose("than this one?", "old", [name for name in names if name != new])
    comparison = found.contest.comparisons[0] if [new, old] == opening else found.compare(new, old)
    headline, *figures = wording.versus(comparison, found.generators)
    widgets.html("lead", headline, figures)


def _by_step(data: Data, focus: Focus) -> None:
    for number, (place, rows) in enumerate(frames.by_step(data, focus)):
        if number == 0:
            widgets.section(
                "From each generator to the next",
                "If the judge's own figure rises while the corrected one falls, the judge is being fooled. "
                "Bands are 95% intervals.",
            )
        if number == MOST_CHARTS:
            st.caption("Choose a criterion above to see the rest.")
            return
        widgets.chart(charts.by_step(rows, place))


def _one_measure(data: Data, generators: Generators) -> None:
    by_name = {_name_of(generators, series): series for series in generators.shown}
    if not by_name:
        return
    widgets.section("One figure at a time", "Bars are 95% intervals.")
    series = by_name[choices.choose("Measure", "measure", list(by_name))]
    first, judge = series.figures[0], series.source.judge
    value = {"strength": "strength", "pass": "pass_rate", "score": "mean"}[first.measure]
    about = {"task": first.task, "method": first.method, "judge": judge}
    if first.measure == "strength":
        rows = data.mart("mart_generator_strength", "group_name, strength desc nulls last, generator", **about)
    elif first.measure == "pass":
        rows = data.mart("mart_generator_rate", "rate desc", measure="pass", criterion=first.criterion, **about)
    else:
        rows = data.mart("mart_generator_scores", "mean desc", criterion=first.criterion, **about)
    rows, columns = rows.rename(columns={"rate": "pass_rate"}), f"generator {value} ci_low ci_high"
    if "rank_best" in rows:
        rows["rank_range"] = list(map(_ranks, rows["rank_best"], rows["rank_worst"]))
        columns += " rank_range"
    title = f"{_MEASURES[first.measure]}, according to {source_of(series.source)}"
    widgets.chart(charts.intervals(data, rows.head(40).assign(judge=judge or ""), value, title, row="generator"))
    columns += {"labels": " labels", "corrected": " labels labels_saved"}.get(first.method, "")
    if "group_name" in rows and rows["group_name"].nunique() > 1:
        columns += " group_name"
    widgets.table(rows, "generators", columns, interval_of=value)
    if first.measure == "strength":
        widgets.section("Win rates", "These depend on whom each generator met, so they do not rank. Strengths do.")
        rates = data.mart("mart_generator_rate", "generator", measure="win", **about)
        widgets.table(
            rates.rename(columns={"rate": "win_rate"}), "win-rates", "generator win_rate ci_low ci_high labels"
        )


def _name_of(generators: Generators, series: Series) -> str:
    name = ": ".join(
        filter(None, (_MEASURES[series.measure], wording.place_of(generators, series.task, series.criterion)))
    )
    return f"{name}, by {series.source.judge}" if series.source.is_judge_alone else name


def _ranks(best: float, worst: float) -> str:
    if not is_known(best):
        return UNKNOWN
    return f"{best:.0f}" if best == worst else f"{best:.0f} to {worst:.0f}"
