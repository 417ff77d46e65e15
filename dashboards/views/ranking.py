"""The leaderboard, and accuracy by task and slice."""

from functools import partial

import streamlit as st

from judgelake.advice.sentences.choice import standing
from judgelake.dashboards import charts, choices, widgets
from judgelake.dashboards.data import Data
from judgelake.dashboards.glossary import TERMS
from judgelake.warehouse.marts import BASIS_MEANINGS


def leaderboard(data: Data) -> None:
    widgets.title(
        "Leaderboard", "How often each judge agrees with the label. Tasks count equally, and bars are 95% intervals."
    )
    decision = choices.choose_decision(data)
    st.caption(BASIS_MEANINGS[decision.basis])
    standings = data.standings(decision.scope, decision.basis)
    standings["standing"] = [standing(row) for row in standings.itertuples()]
    ranked, apart = standings[standings["rank"].notna()], standings[standings["rank"].isna()]
    if len(ranked):
        widgets.chart(charts.intervals(data, ranked, "accuracy", "Accuracy", decision.chance))
        columns = "rank judge standing accuracy ci_low ci_high cost_per_1000_pairs behind more_pairs_needed"
        columns += " answer_rate latency_s"
        widgets.table(ranked, "leaderboard", columns + " ties_found" * bool(decision.tie_share))
    if len(apart):
        widgets.section(
            "Not ranked",
            "To be ranked, a judge must have judged 95% of each task. These figures are from fewer pairs.",
        )
        widgets.table(
            apart, "not-ranked", "judge standing coverage accuracy ci_low ci_high answer_rate unsupported errors"
        )
    comparisons = data.mart("mart_comparison_by_basis", "judge_a, judge_b", scope=decision.scope, basis=decision.basis)
    if len(comparisons):
        widgets.section(
            "Judge against judge",
            f"{TERMS['difference'].meaning} A name with @ and a code is an earlier version of that judge.",
        )
        columns = "judge_a judge_b pairs difference ci_low ci_high is_shown agreement"
        widgets.table(comparisons.assign(is_shown=comparisons["is_clear"]), "comparisons", columns, interval_of="gap")


def tasks(data: Data) -> None:
    widgets.title("Tasks and slices", "Accuracy on each task. A slice is a part of a task, such as a category.")
    with st.columns(3)[0]:
        basis = choices.choose_basis(data)
    st.caption(BASIS_MEANINGS[basis])
    by_task = data.by_task(basis)
    judges = list(dict.fromkeys([*data.standings(data.scopes(basis)[0], basis)["judge"], *by_task["judge"]]))
    if charts.fits_a_grid(by_task):
        widgets.chart(charts.task_grid(data, by_task, judges))
        st.caption(charts.GRID_NOTE)
    wrong = partial(choices.link, "pairs", data, basis=basis, show="wrong")
    links = [wrong(task=row.task, judge=row.judge) for row in by_task.itertuples()]
    columns = "task rank judge coverage accuracy ci_low ci_high answer_rate pairs wrong_pairs open"
    widgets.table(by_task.assign(open=links), "task-accuracy", columns)

    slices = data.mart("mart_slices_by_basis", "task, accuracy, slice", basis=basis)
    if len(slices):
        widgets.section("Slices", "Accuracy on part of a task. Open leads to the pairs that the judge got wrong there.")
        left, right = st.columns(2)
        with left:
            judge = choices.choose("Judge", "judge", [judge for judge in judges if judge in set(slices["judge"])])
        with right:
            slices = choices.choose_from(slices[slices["judge"] == judge], "dimension", "Sliced by")
        largest = slices[slices.index.isin(slices.nlargest(30, "pairs").index)]
        if len(largest) < len(slices):
            st.caption("The chart has the 30 largest slices, and the table all of them.")
        widgets.chart(
            charts.intervals(
                data,
                largest.assign(part=largest["task"] + ": " + largest["slice"]),
                "accuracy",
                "Accuracy",
                0.5 if basis == "decisive" else None,
                "part",
            )
        )
        links = [
            wrong(task=row.task, judge=judge, slice=f"{row.dimension}: {row.slice}") for row in slices.itertuples()
        ]
        widgets.table(slices.assign(open=links), "slices", "task slice accuracy ci_low ci_high pairs wrong_pairs open")
