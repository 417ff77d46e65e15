"""Is my new checkpoint better?"""

import streamlit as st

from judgelake.advice import generators
from judgelake.advice.generators import Contest
from judgelake.dashboards import charts, choices, widgets
from judgelake.dashboards.data import Data
from judgelake.wording.figures import UNKNOWN, is_known

_MEASURES = {"strength": "Strength, from pairs", "pass": "Pass rate"}


def show(data: Data) -> None:
    widgets.title("Generators", "Is my new checkpoint better? Bars are 95% intervals.")
    contests = generators.contests_of(data)
    if widgets.is_empty(contests, "Ingest pairs or candidates that name their `generator`, with labels or verdicts"):
        return
    choosers = {
        ("Task", "task"): lambda contest: contest.task,
        ("Measure", "measure"): _measure_name,
        ("According to", "according_to"): lambda contest: contest.source,
    }
    for column, ((label, name), value_of) in zip(st.columns(3), choosers.items(), strict=True):
        with column:
            chosen = choices.choose(label, name, list(dict.fromkeys(map(value_of, contests))))
        contests = [contest for contest in contests if value_of(contest) == chosen]
    contest = contests[0]
    _question(contest)
    widgets.html("notes", list(generators.cautions(contest)))
    _standings(data, contest)
    if contest.measure == "strength":
        about = {"task": contest.task, "method": contest.method, "judge": contest.judge, "measure": "win"}
        widgets.section("Win rates", "These depend on whom each generator met, so they do not rank. Strengths do.")
        rates = data.mart("mart_generator_rate", "generator", **about).rename(columns={"rate": "win_rate"})
        widgets.table(rates, "win-rates", "generator win_rate ci_low ci_high items labels")


def _measure_name(contest: Contest) -> str:
    return _MEASURES[contest.measure] + ("" if contest.criterion == "overall" else f": {contest.criterion}")


def _question(contest: Contest) -> None:
    names = list(contest.standings["generator"])
    if len(names) < 2:
        return
    columns = st.columns(3)
    with columns[0]:
        new = choices.choose("Is this one better", "new", names)
    with columns[1]:
        old = choices.choose("than this one?", "old", [name for name in names if name != new])
    headline, figure = generators.versus(contest, new, old)
    widgets.html("lead", headline, [figure])


def _standings(data: Data, contest: Contest) -> None:
    rows, is_strength = contest.standings, contest.measure == "strength"
    value = "strength" if is_strength else "pass_rate"
    ranges = [
        (f"{best:.0f}" if best == worst else f"{best:.0f} to {worst:.0f}") if is_known(best) else UNKNOWN
        for best, worst in zip(rows["rank_best"], rows["rank_worst"], strict=True)
    ]
    rows = rows.rename(columns={"rate": "pass_rate"}).assign(rank_range=ranges)
    if rows[value].notna().any():
        title = f"{_MEASURES[contest.measure]}, according to {contest.source}"
        widgets.chart(
            charts.intervals(data, rows.head(40).assign(judge=contest.judge or ""), value, title, row="generator")
        )
    columns = f"generator rank_range {value} ci_low ci_high"
    columns += {"labels": " labels", "corrected": " labels labels_saved"}.get(contest.method, "")
    columns += " group_name" if is_strength and rows["group_name"].nunique() > 1 else ""
    widgets.table(rows, "generators", columns, dict.fromkeys(("ci_low", "ci_high"), "whole") if is_strength else None)
