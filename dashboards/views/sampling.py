"""What more samples buy, and what a judge's stated confidence is worth."""

import pandas as pd
import streamlit as st

from judgelake.dashboards import charts, choices, widgets
from judgelake.dashboards.data import Data
from judgelake.warehouse.marts import BASIS_MEANINGS


def scaling(data: Data) -> None:
    widgets.title(
        "More samples",
        "How accurate a judge is when it is asked several times, and the majority counts. Bars are 95% intervals. "
        "Pairs labelled as a tie are left out, and a judge's tie is no vote.",
    )
    curves = data.mart("mart_test_time_scaling", "task, judge, k")
    curves = curves[curves.groupby(["task", "judge"])["k"].transform("max") > 1]
    left, right = st.columns([1, 2])
    with left:
        curves = choices.choose_from(curves, "task")
    with right:
        judges = choices.choose_several(
            "Judges", "judges", list(curves.sort_values("accuracy", ascending=False)["judge"].unique())
        )
    shown = curves[curves["judge"].isin(judges)]
    widgets.chart(charts.curves(data, shown, "k", "accuracy", ("Samples that vote", "Accuracy"), whole_x=True))
    widgets.table(curves, "scaling", "judge k accuracy ci_low ci_high")


def calibration(data: Data) -> None:
    widgets.title(
        "Confidence",
        "A judge that says it is 80% sure should be right 80% of the time. Below the dashed line it is too sure.",
    )
    with st.columns(3)[0]:
        basis = choices.choose_basis(data)
    st.caption(BASIS_MEANINGS[basis])
    bins = data.mart("mart_calibration_by_basis", "judge, confidence", basis=basis)
    if bins.empty:
        st.info("No judge has stated its confidence on these pairs.")
        return
    judges = choices.choose_several("Judges", "judges", list(bins["judge"].unique()), 6)
    shown = bins[bins["judge"].isin(judges)]
    ends = [min(0.5, shown["confidence"].min()), 1]
    diagonal = pd.DataFrame({"confidence": ends, "accuracy": ends, "guide": "as sure as it should be"})
    drawn = charts.curves(data, shown, "confidence", "accuracy", ("Stated confidence", "Accuracy"))
    widgets.chart(charts.with_guides(drawn, diagonal, "confidence", "accuracy"))
    widgets.table(bins, "calibration", "judge confidence verdicts accuracy ci_low ci_high")

    widgets.section(
        "Keeping only the sure verdicts", "Accuracy on the verdicts that remain when the least sure are dropped."
    )
    levels = data.mart("mart_abstention_by_basis", "judge, min_confidence", basis=basis)
    widgets.chart(
        charts.curves(
            data, levels[levels["judge"].isin(judges)], "coverage", "accuracy", ("Share of verdicts kept", "Accuracy")
        )
    )
    widgets.table(levels.assign(kept=levels["coverage"]), "abstention", "judge min_confidence verdicts kept accuracy")
