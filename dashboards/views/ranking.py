"""The leaderboard, and accuracy by task and slice."""

import streamlit as st

from dashboards import charts, widgets
from dashboards.data import Data
from dashboards.glossary import TERMS
from dashboards.views.decision import JUDGE_FIRST

DIFFERENCES = {"ci_low": "points", "ci_high": "points"}


def leaderboard(data: Data) -> None:
    widgets.title("Leaderboard", f"{TERMS['accuracy'].meaning} Each task counts equally, and bars are 95% intervals.")
    widgets.html("checks", data.findings)
    if widgets.is_empty(data.scopes, JUDGE_FIRST):
        return
    with st.columns(2)[0]:
        scope = widgets.choose_scope(data)
    ranking = data.ranking(scope)
    ranked, apart = ranking[ranking["rank"].notna()], ranking[ranking["rank"].isna()]
    if len(ranked):
        widgets.chart(charts.intervals(data, ranked, "accuracy", "Accuracy", 0.5))
        columns = (
            "rank judge accuracy ci_low ci_high tied_with_best more_pairs_needed answer_rate cost_per_1000_pairs "
            "latency_s"
        )
        widgets.table(ranked, "leaderboard", columns)
    if len(apart):
        widgets.section(
            "Not ranked",
            "These cover under 95% of the labelled pairs, so their accuracy is on other pairs than the rest.",
        )
        widgets.table(apart, "not-ranked", "judge coverage accuracy ci_low ci_high answer_rate unsupported errors")
    comparisons = data.mart("mart_scope_comparison", "judge_a, judge_b", scope=scope)
    if len(comparisons):
        widgets.section(
            "Judge against judge", f"{TERMS['difference'].meaning} Earlier versions appear as name@version."
        )
        columns = "judge_a judge_b pairs difference ci_low ci_high p_adjusted more_pairs_needed agreement kappa"
        widgets.table(comparisons, "comparisons", columns, DIFFERENCES)


def tasks(data: Data) -> None:
    widgets.title("Tasks and slices", f"{TERMS['accuracy'].meaning} n/a marks a task that the judge cannot take.")
    widgets.html("checks", data.findings)
    by_task = data.mart("mart_task_accuracy", "task, rank nulls last, judge")
    if widgets.is_empty(by_task, JUDGE_FIRST):
        return
    judges = list(dict.fromkeys([*data.ranking(data.scopes[0])["judge"], *by_task["judge"]]))
    widgets.chart(charts.task_grid(data, judges))
    links = [widgets.link("pairs", data, task=row.task, judge=row.judge, show="wrong") for row in by_task.itertuples()]
    columns = "open task rank judge coverage accuracy ci_low ci_high answer_rate tie_rate accuracy_mmrb2"
    widgets.table(by_task.assign(open=links), "task-accuracy", columns)

    slices = data.mart("mart_slice_accuracy", "task, accuracy, slice")
    if len(slices):
        widgets.section("Slices", "Accuracy on part of a task. Open leads to the pairs that the judge got wrong there.")
        left, right = st.columns(2)
        with left:
            judge = widgets.choose("Judge", "judge", [judge for judge in judges if judge in set(slices["judge"])])
        with right:
            slices = widgets.choose_from(slices[slices["judge"] == judge], "dimension", "Sliced by")
        largest = slices[slices.index.isin(slices.nlargest(30, "pairs").index)]
        if len(largest) < len(slices):
            st.caption("The chart has the 30 largest slices, and the table all of them.")
        widgets.chart(
            charts.intervals(
                data,
                largest.assign(part=largest["task"] + ": " + largest["slice"]),
                "accuracy",
                "Accuracy",
                0.5,
                "part",
            )
        )
        links = [
            widgets.link("pairs", data, task=row.task, judge=judge, show="wrong", slice=f"{row.dimension}: {row.slice}")
            for row in slices.itertuples()
        ]
        widgets.table(slices.assign(open=links), "slices", "open task slice pairs accuracy ci_low ci_high")
