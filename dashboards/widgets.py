"""What pages are made of. Users' text never goes to a Streamlit call that reads Markdown."""

import io
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from dashboards.data import Data, scope_name
from dashboards.glossary import term
from dashboards.templating import FOLDER, fragment
from judgelake import images
from judgelake.content import Content, Image, Text
from judgelake.figures import is_known
from judgelake.hashing import digest
from judgelake.lake.store import Lake
from judgelake.tables import write_csv

ANY = "(any)"
_NUMBERS = {"share": "%.1f%%", "points": "%+.1f", "dollars": "$%.2f", "number": "%.3f", "count": "localized"}


def styles() -> None:
    st.html(FOLDER / "style.css")


def html(macro: str, *values: object) -> None:
    if markup := fragment(macro, *values).strip():
        st.html(markup)


def title(text: str, explanation: str) -> None:
    st.header(text, anchor=False)
    st.caption(explanation)


def section(text: str, explanation: str) -> None:
    st.subheader(text, anchor=False)
    st.caption(explanation)


def is_empty(frame: Sequence[Any] | pd.DataFrame, cure: str) -> bool:
    if not len(frame):
        st.info(f"Nothing to show yet. {cure}, then run `judgelake build`.")
    return not len(frame)


def choose(label: str, name: str, options: Sequence[Any], shown: Callable[[Any], str] = str, **look: Any) -> Any:
    """A choice that lives in the URL, and carries over to other pages that offer it."""
    wanted = st.query_params.get(name, st.session_state.get(f"kept {name}"))
    index = next((index for index, option in enumerate(options) if str(option) == wanted), 0)
    value = st.selectbox(label, options, index, shown, key=f"{name} {digest(list(map(str, options)))}", **look)
    st.query_params[name] = st.session_state[f"kept {name}"] = str(value)
    return value


def choose_several(label: str, name: str, options: Sequence[str], usual: int = 8) -> list[str]:
    wanted = [value for value in st.query_params.get_all(name) if value in options] or list(options[:usual])
    values = st.multiselect(label, options, wanted, key=f"{name} {digest(list(options))}")
    st.query_params[name] = values
    return values or wanted


def choose_from(frame: pd.DataFrame, column: str, label: str | None = None) -> pd.DataFrame:
    return frame[frame[column] == choose(label or term(column).label, column, sorted(set(frame[column].dropna())))]


def choose_scope(data: Data, scopes: Sequence[str] | None = None) -> str:
    return str(choose("Ranked on", "scope", scopes or data.scopes, scope_name))


def link(page: str, data: Data, **filters: Any) -> str:
    return f"{page}?{urlencode({'dataset': data.dataset, **filters})}"


def chart(drawn: Any) -> None:
    st.altair_chart(drawn, width="stretch")


def table(frame: pd.DataFrame, name: str, columns: str | None = None, kinds: Mapping[str, str] | None = None) -> None:
    """The download has every column, unrounded. A column called `open` holds links."""
    shown = frame[columns.split()].copy() if columns else frame.copy()
    config: dict[str, Any] = {}
    for column in shown:
        found = term(column)
        kind = (kinds or {}).get(column, found.kind)
        if kind in ("share", "points"):
            shown[column] = shown[column] * 100
        if column == "open":
            config[column] = st.column_config.LinkColumn("", display_text="Open")
        elif kind in _NUMBERS:
            config[column] = st.column_config.NumberColumn(found.label, help=found.meaning, format=_NUMBERS[kind])
        else:
            config[column] = st.column_config.Column(found.label, help=found.meaning or None)
    height = min(len(shown), 12 if len(shown) > 26 else 26) * 30 + 38
    st.dataframe(shown, column_config=config, hide_index=True, row_height=30, height=height, placeholder="–")
    # Streamlit's own export, hidden by the style sheet, would let a name that starts with "=" run as a formula.
    st.download_button(
        "Download CSV",
        lambda: _csv(frame),
        f"{name}.csv",
        "text/csv",
        key=f"csv {name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def _csv(frame: pd.DataFrame) -> bytes:
    frame, file = frame.drop(columns="open", errors="ignore"), io.StringIO()
    write_csv(
        file, list(frame), ([cell if is_known(cell) else None for cell in row] for row in frame.itertuples(index=False))
    )
    return file.getvalue().encode("utf-8-sig")


def content(lake: Lake, parts: Content, width: int = 340) -> None:
    if not parts:
        st.caption("No content.")
    for part in parts:
        if isinstance(part, Text):
            html("passage", part.text)
        else:
            _image(lake, part, width)


def _image(lake: Lake, image: Image, width: int) -> None:
    try:
        if image.sha256 is None:
            return html("note", f"Absent image: {image.name}")
        # Given a width or another format, Streamlit would shrink or recompress what people are asked to judge.
        shown = images.prepare(lake.image(image.sha256), accepted=("image/jpeg", "image/png"), max_side=1400)
        st.container(width=width).image(shown.data, output_format="PNG" if shown.media_type == "image/png" else "JPEG")
    except (OSError, images.UnreadableImage):
        st.caption("This image is missing from the lake, or damaged. Ingest its file again.")
