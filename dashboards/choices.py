"""The reader's choices. They live in the address, so links, Back and the other pages all keep them."""

import json
import math
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from judgelake.advice.decisions.choice import USUAL_MARGIN
from judgelake.dashboards import widgets
from judgelake.dashboards.data import Data
from judgelake.dashboards.glossary import term
from judgelake.system.hashing import digest
from judgelake.warehouse.marts import scope_name

ANY = "(any)"


def _view() -> dict[str, list[str]]:
    """The menu opens a page with an empty address, which then stands for the choices made so far."""
    if st.query_params or "view" not in st.session_state:
        st.session_state["view"] = _address()
    view: dict[str, list[str]] = st.session_state["view"]
    return view


def _address() -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def catch_up() -> None:
    """A fragment's timer can bring a change before the request to draw it, which then has the older address."""
    changed = st.session_state.pop("change to draw", None)
    if changed is not None and changed != _address():
        st.query_params.from_dict(changed)


def wanted(name: str) -> str | None:
    return next(iter(_view().get(name, ())), None)


def change(name: str, values: Sequence[Any]) -> None:
    """One change is one step in the browser's history. Another dataset starts from its own defaults."""
    # After two quick changes, the second comes with an address that lacks the first.
    kept = {"dataset": [st.session_state["dataset shown"]], **st.session_state["view"]}
    if name == "dataset" and list(values) != [st.session_state["dataset shown"]]:
        kept = {other: value for other, value in kept.items() if other == "margin"}
    st.query_params.from_dict({**kept, name: [str(value) for value in values]})
    st.session_state["view"] = st.session_state["change to draw"] = _address()


def dataset_among(datasets: Sequence[str]) -> str:
    """The one on screen stays, even when a build adds another that would come first."""
    preferred = (wanted("dataset"), st.session_state.get("dataset shown"))
    return next((name for name in preferred if name in datasets and name), datasets[0])


def choose_dataset(dataset: str, datasets: Sequence[str]) -> None:
    st.selectbox("Dataset", datasets, label_visibility="collapsed", width=260, **_bound("dataset", dataset, datasets))
    _show_in_address(dataset)


def _show_in_address(dataset: str) -> None:
    """Streamlit can only add a step to the history, and Back would then bounce off it."""
    st.session_state["dataset shown"] = dataset
    query = json.dumps("?" + urlencode({**_view(), "dataset": [dataset]}, doseq=True))
    page = digest(st.context.url)
    script = f"window.jlTarget ??= location.hash.slice(1); history.replaceState(null, '', {query}) // {page}"
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def _bound(name: str, value: Any, options: Sequence[Any] = ()) -> dict[str, Any]:
    """The arguments that make a widget show `value`, and write a change into the address."""
    key = f"{name} {digest(list(map(str, options)))}"
    st.session_state[key] = value

    def on_change() -> None:
        chosen = st.session_state[key]
        if isinstance(chosen, float):
            chosen = f"{chosen:g}"
        change(name, chosen if isinstance(chosen, list) else [chosen])

    return {"key": key, "on_change": on_change}


def choose(label: str, name: str, options: Sequence[Any], shown: Callable[[Any], str] = str, **look: Any) -> Any:
    value = next((option for option in options if str(option) == wanted(name)), options[0])
    st.selectbox(label, options, format_func=shown, **_bound(name, value, options), **look)
    if st.query_params.get(name, str(value)) != str(value):
        widgets.html("notice", f'There is no "{wanted(name)}" here, so this shows "{shown(value)}".')
    return value


def choose_several(label: str, name: str, options: Sequence[str], usual: int = 8) -> list[str]:
    values = [value for value in _view().get(name, ()) if value in options] or list(options[:usual])
    return st.multiselect(label, options, **_bound(name, values, options))


def choose_from(frame: pd.DataFrame, column: str, label: str | None = None) -> pd.DataFrame:
    return frame[frame[column] == choose(label or term(column).label, column, sorted(set(frame[column].dropna())))]


def text(label: str, name: str) -> str:
    return str(st.text_input(label, **_bound(name, wanted(name) or "")))


def choose_basis(data: Data) -> str:
    return str(choose("Pairs labelled as a tie", "basis", data.bases or ["decisive", "strict"], _BASES.__getitem__))


_BASES = {"decisive": "Leave them out", "strict": "Count them: the judge must say tie"}


def choose_decision(data: Data, scopes: Callable[[str], list[str]] | None = None, margin: bool = False) -> Any:
    """A row of mart_decisions, by its scope and basis."""
    columns = st.columns(3)
    with columns[1]:
        basis = choose_basis(data)
    with columns[0]:
        scope = choose("Compare the judges on", "scope", (scopes or data.scopes)(basis), scope_name)
    if margin:
        label = "Accuracy you would give up to pay less, in points"
        columns[2].number_input(label, 0.0, 100.0, step=0.5, format="%g", **_bound("margin", chosen_margin()))
    return data.decision(scope, basis)


def chosen_margin() -> float:
    try:
        margin = float(wanted("margin") or USUAL_MARGIN)
    except ValueError:
        return USUAL_MARGIN
    return min(max(margin, 0.0), 100.0) if math.isfinite(margin) else USUAL_MARGIN


def step_through(data: Data, noun: str, name: str, query: str, order: str = "id", **parameters: Any) -> str | None:
    """One of the ids that `query` gives as `id`, with keys and buttons to reach every other. None if there are none."""
    numbered = f"select id, row_number() over (order by {order}) as place, count(*) over () as places from ({query})"
    near = data.sql(
        f"""with numbered as ({numbered}), here as (select coalesce(max(place), 1) as here from numbered where id = $id)
        from numbered, here where abs(place - here) <= 1""",
        id=wanted(name) or "",
        **parameters,
    )
    if near.empty:
        return None
    ids, here, places = dict(zip(near["place"], near["id"], strict=True)), int(near["here"][0]), int(near["places"][0])

    def jump() -> None:
        found = data.sql(f"from ({numbered}) where place = $place", place=st.session_state["place"], **parameters)
        change(name, list(found["id"]))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.session_state["place"] = here
        st.number_input(f"{noun} ({places:,} match)", 1, places, key="place", on_change=jump, width=220)
        for label, key, place in (("Previous", "Left", here - 1), ("Next", "Right", here + 1)):
            st.button(label, on_click=change, args=(name, [ids.get(place)]), disabled=place not in ids, shortcut=key)
    return str(ids[here])


def link(page: str, data: Data, anchor: str = "", **filters: Any) -> str:
    """It keeps the choices that hold for every page."""
    kept = {name: value for name in ("scope", "basis", "margin") if (value := wanted(name))}
    address = f"{page}?{urlencode({'dataset': data.dataset, **kept, **filters})}"
    return f"{address}#{anchor}" if anchor else address
