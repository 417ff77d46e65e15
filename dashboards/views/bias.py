"""Position, modality and length bias."""

import streamlit as st

from dashboards import charts, widgets
from dashboards.data import Data
from dashboards.glossary import TERMS
from dashboards.views.ranking import DIFFERENCES

_GAPS = {
    "modality": (
        "Images",
        "Accuracy when only the better response has an image, minus accuracy when only the worse one has. "
        "Above 0, it favours images.",
        "image_preferred_pairs text_preferred_pairs",
    ),
    "length": (
        "Length",
        "Accuracy when the better response is the longer, minus accuracy when it is the shorter. Above 0, "
        "it favours length.",
        "longer_preferred_pairs shorter_preferred_pairs",
    ),
}


def show(data: Data) -> None:
    widgets.title("Bias", "What sways a judge besides quality. A bar that crosses the dashed line shows no clear bias.")
    position = data.mart("mart_position_bias", "first_rate desc, judge")
    gaps = {name: data.mart(f"mart_{name}_bias", "gap desc, judge") for name in _GAPS}
    tasks = sorted({task for frame in (position, *gaps.values()) for task in frame["task"]})
    if widgets.is_empty(tasks, "Judge pairs in both orders with `judgelake judge --judge NAME`"):
        return
    with st.columns(2)[0]:
        task = widgets.choose("Task", "task", tasks)

    widgets.section(
        "Position", f"{TERMS['first_rate'].meaning} Pointwise judges see one response at a time, and have none."
    )
    position = position[position["task"] == task]
    if position["first_rate"].notna().any():
        widgets.chart(charts.intervals(data, position, "first_rate", "Picks the response shown first", 0.5))
        links = [
            widgets.link("pairs", data, task=task, judge=judge, show="flipped with order")
            for judge in position["judge"]
        ]
        widgets.table(
            position.assign(open=links), "position-bias", "open judge pairs first_rate ci_low ci_high consistency"
        )
    else:
        st.caption("No judge has picked a side in both orders on this task.")

    for name, (title, explanation, counts) in _GAPS.items():
        widgets.section(title, explanation)
        found = gaps[name][gaps[name]["task"] == task]
        if found["gap"].notna().any():
            widgets.chart(charts.intervals(data, found, "gap", "Gap in accuracy", 0))
            widgets.table(found, f"{name}-bias", f"judge {counts} gap ci_low ci_high", DIFFERENCES)
        else:
            st.caption("This task does not have pairs of both kinds, so this cannot be measured.")
