"""Is my new checkpoint better?"""

from dataclasses import replace

import pandas as pd
import streamlit as st

from judgelake.advice import generators
from judgelake.advice.checkpoints import Checkpoints, source_of
from judgelake.dashboards import charts, choices, widgets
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
    everything = Checkpoints(data)
    found = _narrowed(everything)
    widgets.html("alerts", list(generators.fooled(replace(found, source=None))))
    _question(found)
    widgets.html("notes", [*generators.uneven_errors(found), *generators.cautions(found)])
    widgets.html("table", generators.table(found))
    _by_step(replace(found, source=None))
    _one_measure(data, found)


def _narrowed(found: Checkpoints) -> Checkpoints:
    columns = st.columns(3)
    for column, name in zip(columns, ("task", "criterion"), strict=False):
        with column:
            chosen = choices.choose(name.capitalize(), name, [choices.ANY, *sorted(set(found.every_figure[name]))])
        found = found if chosen == choices.ANY else replace(found, **{name: chosen})
    sources = dict.fromkeys(source_of(row.method, row.judge) for row in found.figures.itertuples())
    with columns[2]:
        source = choices.choose("According to", "according_to", [BEST, *sources])
    return found if source == BEST else replace(found, source=source)


def _question(found: Checkpoints) -> None:
    names = sorted(found.best_first, key=lambda name: name != found.newest)
    if len(names) < 2:
        return
    columns = st.columns(3)
    with columns[0]:
        new = choices.choose("Is this one better", "new", names)
    with columns[1]:
        old = choices.choose("than this one?", "old", [name for name in names if name != new])
    is_named = choices.wanted("new") and choices.wanted("old")
    headline, *figures = generators.versus(found, new, old, 1 if is_named else generators.rivalries(found))
    widgets.html("lead", headline, figures)


def _by_step(found: Checkpoints) -> None:
    for number, (place, rows) in enumerate(found.by_step()):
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


def _one_measure(data: Data, found: Checkpoints) -> None:
    by_name = {_name_of(found, rows): rows for rows in found.shown}
    if not by_name:
        return
    widgets.section("One figure at a time", "Bars are 95% intervals.")
    rows = by_name[choices.choose("Measure", "measure", list(by_name))]
    first = rows.iloc[0]
    value = {"strength": "strength", "pass": "pass_rate", "score": "mean"}[first.measure]
    judge = first.judge if is_known(first.judge) else None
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
    title = f"{_MEASURES[first.measure]}, according to {source_of(first.method, judge)}"
    widgets.chart(charts.intervals(data, rows.head(40).assign(judge=judge or ""), value, title, row="generator"))
    columns += {"labels": " labels", "corrected": " labels labels_saved"}.get(first.method, "")
    columns += " group_name" * ("group_name" in rows and rows["group_name"].nunique() > 1)
    widgets.table(rows, "generators", columns, interval_of=value)
    if first.measure == "strength":
        widgets.section("Win rates", "These depend on whom each generator met, so they do not rank. Strengths do.")
        rates = data.mart("mart_generator_rate", "generator", measure="win", **about)
        widgets.table(
            rates.rename(columns={"rate": "win_rate"}), "win-rates", "generator win_rate ci_low ci_high labels"
        )


def _name_of(found: Checkpoints, rows: pd.DataFrame) -> str:
    first = rows.iloc[0]
    alone = f", by {first.judge}" * (first.method == "judge" and not found.source)
    return ": ".join(filter(None, (_MEASURES[first.measure], found.place_of(first)))) + alone


def _ranks(best: float, worst: float) -> str:
    return (f"{best:.0f}" if best == worst else f"{best:.0f} to {worst:.0f}") if is_known(best) else UNKNOWN
