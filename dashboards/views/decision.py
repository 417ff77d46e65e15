"""Which judge to use, and how to use it."""

import math

import pandas as pd
import streamlit as st

from dashboards import charts, widgets
from dashboards.answer import answer
from dashboards.data import Data
from dashboards.glossary import TERMS

JUDGE_FIRST = "Judge labelled pairs with `judgelake judge --judge NAME`"


def front(data: Data) -> None:
    widgets.title(
        "Which judge should we use?",
        "A judge picks the better of two responses. Each was tested on pairs whose better response is known: "
        "the label.",
    )
    widgets.html("checks", data.findings)
    if widgets.is_empty(data.scopes, f"Scores of candidates are under Best of N and Benchmarks. {JUDGE_FIRST}"):
        return
    left, right = st.columns(2)
    with left:
        scope = widgets.choose_scope(data)
    with right:
        margin = st.number_input(
            "Accuracy you would give up for a cheaper judge, in points", 0.0, 100.0, _margin(), 0.5, "%g", key="margin"
        )
        st.query_params["margin"] = f"{margin:g}"
    widgets.html("verdict", answer(data, scope, margin / 100))
    ranked = data.ranking(scope).dropna(subset="rank")
    if len(ranked):
        st.caption(f"{TERMS['accuracy'].meaning} Bars are 95% intervals, and the dashed line is a coin.")
        widgets.chart(charts.intervals(data, ranked, "accuracy", "Accuracy", 0.5))


def _margin() -> float:
    try:
        margin = float(st.query_params.get("margin", 2))
    except ValueError:
        return 2.0
    return min(max(margin, 0.0), 100.0) if math.isfinite(margin) else 2.0


def strategies(data: Data) -> None:
    widgets.title(
        "Cost and strategies",
        "Ways to use the judges, replayed from saved verdicts. They are chosen on one half of the prompts, "
        "and measured on the other.",
    )
    widgets.html("checks", data.findings)
    found = data.mart("mart_strategies", "accuracy_when_choosing desc, cost_per_1000_pairs, strategy")
    if widgets.is_empty(found, "Judge 95% of the labelled pairs with `judgelake judge --judge NAME`"):
        return
    with st.columns(2)[0]:
        scope = widgets.choose_scope(data, [scope for scope in data.scopes if scope in set(found["scope"])])
    found = found[found["scope"] == scope]
    priced = found.dropna(subset="cost_per_1000_pairs")
    if priced["cost_per_1000_pairs"].gt(0).any():
        st.caption(
            f"The line is the frontier. {TERMS['on_frontier'].meaning} A jury or cascade has its first judge's colour."
        )
        widgets.chart(charts.cost_frontier(data, priced))
    else:
        st.caption(
            "No judge has a price above zero, so there is no cost chart. These twelve did best on the choosing half."
        )
        best = found.head(12)
        best = best.assign(judge=[judges[0] for judges in best["judges"]]).drop(columns="judges")
        widgets.chart(charts.intervals(data, best, "accuracy", "Accuracy on the held-out half", row="strategy"))
    columns = "strategy is_chosen accuracy ci_low ci_high cost_per_1000_pairs on_frontier handover_rate effective_votes"
    widgets.table(found.assign(judges=found["judges"].map(", ".join)), "strategies", columns)
    _error_correlation(data, scope)


def _error_correlation(data: Data, scope: str) -> None:
    ranking = data.ranking(scope)
    judges = list(ranking[ranking["rank"].notna() & ~ranking["is_baseline"]]["judge"])
    pairs = data.mart("mart_scope_comparison", scope=scope)
    pairs = pairs[pairs["judge_a"].isin(judges) & pairs["judge_b"].isin(judges)]
    if len(pairs):
        widgets.section("Do they make the same mistakes?", TERMS["error_correlation"].meaning)
        mirrored = pairs.rename(columns={"judge_a": "judge_b", "judge_b": "judge_a"})
        both = pd.concat([pairs, mirrored])[["judge_a", "judge_b", "error_correlation"]]
        widgets.chart(charts.grid(both, "judge_a", "judge_b", "error_correlation", judges, (0, 1)))
