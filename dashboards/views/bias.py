"""Position, modality and length bias."""

import streamlit as st

from judgelake.advice.sentences.weaknesses import FEATURE_SLICES
from judgelake.dashboards import charts, choices, widgets
from judgelake.dashboards.data import Data
from judgelake.dashboards.glossary import GAPS, TERMS
from judgelake.warehouse.marts import BASIS_MEANINGS


def show(data: Data) -> None:
    widgets.title(
        "Bias", "What may sway a judge besides quality. Bars are 95% intervals, and a dashed line marks no bias."
    )
    position = data.mart("mart_position_bias", "first_rate desc, judge")
    gaps = data.mart("mart_gaps", "gap desc, judge")
    tasks = sorted({*position["task"], *gaps["task"]})
    columns = st.columns(3)
    with columns[0]:
        task = choices.choose("Task", "task", tasks)
    with columns[1]:
        basis = choices.choose_basis(data)

    widgets.section("Position", f"{TERMS['first_rate'].meaning} All pairs count here, whatever their label.")
    position = position[position["task"] == task]
    if position["first_rate"].notna().any():
        widgets.chart(charts.intervals(data, position, "first_rate", "Picks the response shown first", 0.5))
        links = [
            choices.link("pairs", data, task=task, judge=judge, show="flipped with order")
            for judge in position["judge"]
        ]
        widgets.table(
            position.assign(open=links),
            "position-bias",
            "judge first_rate ci_low ci_high is_clear consistency pairs flipped_pairs open",
        )
    else:
        st.caption("No judge has picked a side in both orders on this task.")

    for feature, (title, explanation) in GAPS.items():
        widgets.section(
            title, f"{explanation} A gap may also mean that one kind of pair is harder. {BASIS_MEANINGS[basis]}"
        )
        found = gaps[(gaps["task"] == task) & (gaps["feature"] == feature) & (gaps["basis"] == basis)]
        if found["gap"].notna().any():
            widgets.chart(charts.intervals(data, found, "gap", "Gap in accuracy", 0))
            by_group = {}
            for column, part in zip(("open_with", "open_without"), FEATURE_SLICES[feature], strict=True):
                filters = {"task": task, "show": "scored", "slice": part}
                by_group[column] = [choices.link("pairs", data, judge=judge, **filters) for judge in found["judge"]]
            shown = "judge gap ci_low ci_high is_clear pairs_with open_with pairs_without open_without"
            widgets.table(found.assign(**by_group), f"{feature}-bias", shown, interval_of="gap")
        else:
            st.caption("This task does not have pairs of both kinds, so this cannot be measured.")
