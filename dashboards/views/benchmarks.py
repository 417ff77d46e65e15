"""Official benchmark scores."""

import streamlit as st

from judgelake.dashboards import charts, choices, widgets
from judgelake.dashboards.data import Data


def show(data: Data) -> None:
    widgets.title(
        "Benchmarks",
        "Each benchmark's official score, by its own rule and on its own scale. "
        "Those rules differ from the leaderboard's.",
    )
    scores = data.mart("mart_benchmark_scores", "level, metric, value desc")
    left, right = st.columns(2)
    with left:
        scores = choices.choose_from(scores, "benchmark")
    with right:
        metric = choices.choose("Metric", "metric", list(scores["metric"].unique()))
    shown = scores[scores["metric"] == metric]
    if (shown["subject_kind"] == "judge").all():
        widgets.chart(charts.intervals(data, shown, "value", metric))
    else:
        scored_by = shown["judge"].map(lambda judge: f" (by {judge})", na_action="ignore").fillna("")
        widgets.chart(charts.bars(shown.assign(generator=shown["subject"] + scored_by), "generator", "value", metric))
    columns = (
        "subject metric value items"
        if (scores["subject_kind"] == "judge").all()
        else "subject judge metric value items"
    )
    widgets.table(scores, "benchmark-scores", columns)
