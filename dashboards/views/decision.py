"""Which judge to use, and how to use it."""

import pandas as pd
import streamlit as st

from judgelake.advice import costs
from judgelake.advice.answer import answer_for
from judgelake.advice.case import ACCURACY, Case
from judgelake.advice.verdict import headline
from judgelake.dashboards import charts, choices, widgets
from judgelake.dashboards.data import Data
from judgelake.dashboards.examples import examples_for
from judgelake.dashboards.glossary import STRATEGY_KINDS, TERMS
from judgelake.warehouse.marts import BASIS_MEANINGS
from judgelake.workspace import Workspace

JUDGE_FIRST = "Judge labelled pairs with `judgelake judge --judge NAME`"


def front(data: Data) -> None:
    on_pairs = "A judge picks the better of two responses. Each was tested on pairs whose better response is known: "
    explanation = on_pairs + "the label." if data.bases else "What the judges' answers and any labels show so far."
    widgets.title("Which judge should we use?", explanation)
    if not data.bases:
        widgets.html("verdict", answer_for(data), ())
        return
    decision = choices.choose_decision(data, margin=True)
    answer = answer_for(data, decision.scope, decision.basis, choices.chosen_margin())
    widgets.html("verdict", answer, examples_for(Workspace.locate(native=True).lake, data, answer))
    ranked = data.standings(decision.scope, decision.basis).dropna(subset="rank")
    if len(ranked):
        st.caption("Bars are 95% intervals, and the dashed line is chance.")
        widgets.chart(charts.intervals(data, ranked, "accuracy", "Accuracy", decision.chance))


def strategies(data: Data) -> None:
    widgets.title(
        "Cost and strategies",
        "Ways to use the judges, replayed from saved verdicts. They are chosen on one half of the prompts, "
        "and measured on the other.",
    )
    if widgets.is_empty(data.bases, JUDGE_FIRST):
        return
    decision = choices.choose_decision(data, margin=True)
    case = Case(data, ACCURACY, {"scope": decision.scope, "basis": decision.basis}, choices.chosen_margin() / 100)
    if case.pick is None:
        widgets.html("lead", headline(case), ["So no way to use them is recommended. The first page says what to do."])
        return
    found = case.on_scope("mart_strategies_by_basis", "accuracy_when_choosing desc, cost_per_1000_pairs, strategy")
    widgets.html("lead", headline(case), list(costs.sentences(case)))
    widgets.html("notes", [BASIS_MEANINGS[decision.basis], *STRATEGY_KINDS])
    if found.empty:
        st.info("Strategies are replayed on the widest scopes, and need prompts in both halves. Choose another scope.")
        return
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
    columns = (
        "strategy accuracy ci_low ci_high leader_accuracy cost_per_1000_pairs on_frontier handover_rate effective_votes"
    )
    widgets.table(found.assign(judges=found["judges"].map(", ".join)), "strategies", columns)
    _error_correlation(data, case)


def _error_correlation(data: Data, case: Case) -> None:
    judges = [row.judge for row in case.contenders]
    pairs = case.on_scope("mart_comparison_by_basis")
    pairs = pairs[pairs["judge_a"].isin(judges) & pairs["judge_b"].isin(judges)]
    if len(pairs):
        widgets.section("Do they make the same mistakes?", TERMS["error_correlation"].meaning)
        mirrored = pairs.rename(columns={"judge_a": "judge_b", "judge_b": "judge_a"})
        both = pd.concat([pairs, mirrored])[["judge_a", "judge_b", "error_correlation"]]
        widgets.chart(charts.grid(both, "judge_a", "judge_b", "error_correlation", judges, (0, 1)))
