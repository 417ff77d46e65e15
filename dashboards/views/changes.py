"""What one judge or version fixed and broke against another, with the reasoning of both."""

import streamlit as st

from judgelake.advice.diff import diff_for
from judgelake.dashboards import choices, widgets
from judgelake.dashboards.data import Data
from judgelake.dashboards.views import graders, viewer
from judgelake.warehouse.versions import recorded_settings
from judgelake.workspace import Workspace


def show(data: Data) -> None:
    widgets.title("What changed?", "One judge or version against another, on the items that both attempted.")
    order = "is_baseline, count(*) over (partition by judge) = 1, judge, versions_ago"
    names = list(data.mart("dim_dataset_judges", order, has_worked=True)["display_name"])
    columns = st.columns(4)
    with columns[1]:
        after = choices.choose("After", "after", names)
    with columns[0]:
        before = choices.choose("Before", "before", [name for name in names if name != after])
    with columns[2]:
        basis = choices.choose_basis(data) if data.bases else None
        criterion = graders.ALL if basis else choices.choose("Criterion", "criterion", [graders.ALL, *data.criteria])
    with columns[3]:
        which = choices.choose("Show", "changed", ["broken", "fixed"])
    recorded = recorded_settings(Workspace.locate(native=True).lake, data, [before, after])
    found = diff_for(data, before, after, basis, None if criterion == graders.ALL else criterion, recorded)
    widgets.html("lead", found.headline, list(found.figures()))
    if settings := found.changed_settings():
        widgets.html("heading", "Settings")
        widgets.html("passage", "\n".join(settings))
    if found.prompt:
        widgets.html("heading", "Prompt")
        widgets.html("edits", found.prompt[2:])
    noun, listed = "pair" if basis else "response", "select unnest($ids::text[]) as id where $dataset is not null"
    chosen = choices.step_through(data, f"{noun.capitalize()} {which}", noun, listed, ids=list(getattr(found, which)))
    if chosen is None:
        st.info(f"No {noun} was {which}.")
    elif basis:
        widgets.html("compared", viewer.show_pair(data, chosen, [before, after]))
    else:
        graders.show_response(data, chosen, criterion, [before, after])
