"""Which judge to use, and how to use it."""

import pandas as pd
import streamlit as st

from judgelake.advice.answer import AS_GRADERS, CRITERIA, FOOLED, GENERATORS, RUN, WITHIN, answer_for
from judgelake.advice.evidence.judges import Where
from judgelake.advice.judges import Judges
from judgelake.advice.sentences.choice import headline, names
from judgelake.dashboards import charts, choices, frames, widgets
from judgelake.dashboards.data import Data
from judgelake.dashboards.examples import examples_for
from judgelake.dashboards.glossary import STRATEGIES_NOTE, STRATEGY_KINDS, TERMS
from judgelake.workspace import Workspace

MOST_DRAWN = 8
# Where a section's sentences lead, unless they know better.
_EVIDENCE = {
    "Cost": "strategies",
    "The race": "leaderboard",
    "Versions": "diff",
    "For comparison": "leaderboard",
    "On single responses": "graders",
    CRITERIA: "graders",
    FOOLED: "run",
    RUN: "run",
    WITHIN: "graders#ranking",
    AS_GRADERS: "graders",
    GENERATORS: "generators",
}


def front(data: Data) -> None:
    """The answer and its chart come first, so the choices that shape them are read before they are drawn."""
    top, chart = st.container(), st.container()
    scope = basis = None
    if data.bases:
        with st.expander("Change what is compared", expanded=any(map(choices.wanted, ("scope", "basis", "margin")))):
            decision = choices.choose_decision(data, margin=True)
        scope, basis = decision.scope, decision.basis
    answer = answer_for(data, scope, basis, choices.chosen_margin())

    def link(sentence: str, title: str) -> str:
        page, _, anchor = (getattr(sentence, "page", "") or _EVIDENCE.get(title, "")).partition("#")
        compared = {"scope": scope, "basis": basis} if scope else {}
        if page == "strategies" and not scope:
            page = "graders"
        return page and choices.link(page, data, anchor, **compared, **getattr(sentence, "filters", {}))

    with top:
        widgets.html("front", answer, link)
    if drawn := charts.of_answer(data, answer, MOST_DRAWN):
        with chart:
            widgets.chart(drawn[0])
            st.caption(drawn[1])
    widgets.html("details", answer, examples_for(Workspace.locate(native=True).lake, data, answer), link)


def strategies(data: Data) -> None:
    widgets.title(
        "Cost and strategies",
        "A strategy is a way to use the judges, such as asking a cheap one first. Each is worked out from the saved "
        "verdicts, with no new call.",
    )
    decision = choices.choose_decision(data, margin=True)
    judges = Judges(data, Where(decision.scope, decision.basis), choices.chosen_margin())
    choice = judges.choice
    if choice.pick is None:
        widgets.html(
            "lead", headline(choice), ["So no way to use them is recommended. The first page says what to do."]
        )
        return
    widgets.html("lead", headline(choice), judges.costs())
    found = frames.strategies(judges)
    if found.empty:
        st.info("Strategies are worked out for all the tasks together, and need enough prompts. Compare on all tasks.")
        return
    widgets.section("Every strategy", STRATEGIES_NOTE)
    priced = found.dropna(subset="cost_per_1000_pairs")
    if priced["cost_per_1000_pairs"].gt(0).any():
        widgets.chart(charts.cost_frontier(data, priced))
        st.caption("The line joins those that nothing cheaper beat. A strategy has the colour of its first judge.")
    else:
        st.caption("No judge has a price above zero, so there is no chart of costs. These twelve looked best.")
        best = found.nlargest(12, "accuracy_when_choosing")
        best = best.assign(judge=[members[0] for members in best["judges"]]).drop(
            columns=["judges", "ci_low", "ci_high"]
        )
        widgets.chart(charts.intervals(data, best, "lead", f"Against {choice.pick.judge}", 0, row="strategy"))
    widgets.html("notes", STRATEGY_KINDS)
    columns = "strategy merit cost_per_1000_pairs lead lead_at_least run_as handover_rate"
    widgets.table(found.assign(judges=found["judges"].map(", ".join)), "strategies", columns)
    juries = data.mart("mart_juries").query("members.str.len() > 1")
    if len(juries) and decision.is_default:
        widgets.section("Weighted juries", "Each member's vote has a weight, which is fitted to the labels.")
        juries = juries.assign(
            members=juries["members"].map(", ".join), lead=juries["gain"], lead_at_least=juries["gain_low"]
        )
        juries = juries.rename(columns={"cost_per_1000": "cost_per_1000_pairs"})
        widgets.table(juries, "juries", "members budget cost_per_1000_pairs lead lead_at_least run_as")
    _error_correlation(data, judges.where, names(judges.ranking.contenders))


def _error_correlation(data: Data, where: Where, judges: list[str]) -> None:
    pairs = data.mart("mart_comparison_by_basis", scope=where.scope, basis=where.basis)
    pairs = pairs[pairs["judge_a"].isin(judges) & pairs["judge_b"].isin(judges)]
    if len(pairs):
        widgets.section("Do they make the same mistakes?", TERMS["error_correlation"].meaning)
        mirrored = pairs.rename(columns={"judge_a": "judge_b", "judge_b": "judge_a"})
        both = pd.concat([pairs, mirrored])[["judge_a", "judge_b", "error_correlation"]]
        widgets.chart(charts.grid(data, both, "judge_a", "judge_b", "error_correlation", judges, (0, 1)))
