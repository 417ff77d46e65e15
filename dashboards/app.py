"""The read-only dashboard: `judgelake dashboard`, or `streamlit run dashboards/app.py`."""

from functools import partial

import streamlit as st

from judgelake.dashboards import choices, menu, widgets
from judgelake.dashboards.data import Data
from judgelake.dashboards.menu import PAGES
from judgelake.errors import JudgelakeError
from judgelake.warehouse import builds
from judgelake.warehouse.findings import FINDINGS_FILE, last_findings
from judgelake.warehouse.marts import datasets_of
from judgelake.warehouse.project import installed_state
from judgelake.warehouse.reader import NotBuilt, Warehouse, details
from judgelake.workspace import Workspace


def _build_state(workspace: Workspace) -> tuple[str, bool]:
    folder = builds.current(workspace.warehouse)
    return str(folder), folder is not None and (folder / f"{FINDINGS_FILE}.json").exists()


@st.fragment(run_every=5)
def _follow_builds(workspace: Workspace, seen: tuple[str, bool]) -> None:
    if _build_state(workspace) != seen:
        st.rerun()


def _opened(workspace: Workspace) -> tuple[Data, list[str]] | str:
    """The chosen dataset and all there are, or else why there is none. A page never mixes two builds."""
    try:
        warehouse = Warehouse(workspace.root)
    except NotBuilt:
        return (
            "Nothing has been built yet. Try `judgelake demo`, or `judgelake run FILE --judge NAME` on your own data."
        )
    if (details(warehouse) or {}).get("installed_state") != installed_state():
        return "This build is from another version of judgelake. Run `judgelake build`."
    if not (datasets := datasets_of(warehouse)):
        return "Nothing to show yet. Load data with `judgelake ingest FILE`, then run `judgelake build`."
    return Data(warehouse, choices.dataset_among(datasets)), datasets


def _show(page: menu.Page, is_filled: bool, data: Data, datasets: list[str]) -> None:
    built_at = (details(data.warehouse) or {})["built_at"][:16].replace("T", " ")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Dataset", width="content")
        choices.choose_dataset(data.dataset, datasets)
        st.caption(f"Built {built_at} UTC", width="content")
    if choices.wanted("dataset") not in (None, data.dataset):
        missing = choices.wanted("dataset")
        widgets.html("alert", f'There is no dataset "{missing}" in this build. This is "{data.dataset}".')
    is_checked = data.findings is not None
    widgets.html("checks", data.findings if is_checked else last_findings(data.warehouse, data.dataset), is_checked)
    widgets.html("notes", data.mark_notes)
    widgets.mark_judges_of(data)
    if is_filled:
        page.show(data)
    else:
        widgets.title(page.title, "Nothing to show yet.")
        widgets.html("note", f"{page.cure_for(data)} Then run `judgelake build`.")


def main() -> None:
    st.set_page_config("judgelake", layout="wide")
    choices.catch_up()
    widgets.styles()
    workspace = Workspace.locate(native=True)
    _follow_builds(workspace, _build_state(workspace))
    opened = _opened(workspace)
    filled = set() if isinstance(opened, str) else menu.filled(opened[0])

    def draw(path: str, page: menu.Page) -> None:
        if isinstance(opened, str):
            st.info(opened)
        else:
            _show(page, path in filled, *opened)

    def entry(path: str, page: menu.Page) -> st.Page:
        is_listed = path in filled or path == "answer"
        return st.Page(
            partial(draw, path, page), visibility="visible" if is_listed else "hidden", title=page.title, url_path=path
        )

    entries = {group: [entry(path, page) for path, page in pages.items()] for group, pages in PAGES.items()}
    try:
        st.navigation(entries, position="top").run()
    except JudgelakeError as error:
        widgets.html("note", str(error))


if __name__ == "__main__":
    main()
