"""What pages are made of. Users' text never goes to a Streamlit call that reads Markdown."""

import io
import json
from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from judgelake.content import Content, Image, Text
from judgelake.dashboards.data import Data
from judgelake.dashboards.glossary import WORDS, term
from judgelake.dashboards.templating import FOLDER, fragment
from judgelake.lake.store import Lake
from judgelake.material import images
from judgelake.wording.figures import decimals_of_dollars, is_known
from judgelake.wording.tables import write_csv

_SCROLL = "document.getElementById(%s).scrollIntoView()"
_NUMBERS = {"share": "%.1f%%", "points": "%+.1f", "number": "%.3f", "count": "localized", "whole": "%.0f"}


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


def mark_judges_of(data: Data) -> None:
    """From here on, every table marks the judges that failed a check or have changed."""
    st.session_state["marked"] = data.marked


def held_out_note(data: Data) -> None:
    if data.has_held_out:
        st.caption("The held-out prompts are never shown, so that they stay a fair test of edits to a judge.")


def anchor(name: str) -> None:
    """Where a link that ends in #name leads. The page is drawn after it has loaded, so the browser cannot find it."""
    target = json.dumps(name)
    script = f"if (window.jlTarget === {target}) {{ window.jlTarget = ''; setTimeout(() => {_SCROLL % target}, 400) }}"
    st.html(f"<div id={target}></div><script>{script}</script>", unsafe_allow_javascript=True)


def chart(drawn: Any) -> None:
    st.altair_chart(drawn, width="stretch")


def table(frame: pd.DataFrame, name: str, columns: str | None = None, interval_of: str = "accuracy") -> None:
    """The download has every column, unrounded. A column whose name starts with `open` holds links."""
    shown = st.session_state["marked"](frame[columns.split()] if columns else frame).copy()
    config: dict[str, Any] = {}
    for column in shown:
        found = term(column, interval_of)
        kind = found.kind
        if column in WORDS:
            shown[column] = shown[column].map(found.written, na_action="ignore")
        if kind in ("share", "points"):
            shown[column] = shown[column] * 100
        if column.startswith("open"):
            config[column] = st.column_config.LinkColumn("" if column == "open" else found.label, display_text="Open")
        elif kind == "dollars":
            # The cells stay numbers, and so sort; the smallest amount decides how many decimals all get.
            decimals = decimals_of_dollars(shown[column][shown[column] > 0].min())
            config[column] = st.column_config.NumberColumn(found.label, help=found.meaning, format=f"$%.{decimals}f")
        elif kind in _NUMBERS:
            config[column] = st.column_config.NumberColumn(found.label, help=found.meaning, format=_NUMBERS[kind])
        else:
            longest = max((len(cell) for cell in shown[column] if isinstance(cell, str)), default=0)
            width = min(24 + 8 * longest, 900) if longest > 24 else None
            config[column] = st.column_config.Column(found.label, help=found.meaning or None, width=width)
    height = min(len(shown), 12 if len(shown) > 26 else 26) * 30 + 38
    st.dataframe(shown, column_config=config, hide_index=True, row_height=30, height=height, placeholder="–")
    html("meanings", [found for column in shown if (found := term(column)).meaning])
    # Streamlit's own export, hidden by the style sheet, would let a name that starts with "=" run as a formula.
    st.download_button(
        "Download CSV",
        # Made on the click instead, the file would be swept away by the next look for a new build.
        _csv(frame),
        f"{name}.csv",
        "text/csv",
        key=f"csv {name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def _csv(frame: pd.DataFrame) -> bytes:
    frame, file = frame[[column for column in frame if not column.startswith("open")]], io.StringIO()
    write_csv(file, _headings(list(frame)), map(_with_empty_cells, frame.itertuples(index=False)))
    return file.getvalue().encode("utf-8-sig")


def _headings(columns: list[str]) -> list[str]:
    """As on screen. Where two would read the same, each has its column's name too."""
    labels = [term(column).label for column in columns]
    return [
        f"{label} ({column})" if labels.count(label) > 1 else label
        for label, column in zip(labels, columns, strict=True)
    ]


def content(lake: Lake, parts: Content, width: int = 340) -> None:
    if not parts:
        st.caption("No content.")
    for part in parts:
        if isinstance(part, Text):
            html("passage", part.text)
        else:
            _image(lake, part, width)


def side_by_side(lake: Lake, panels: Mapping[str, Content]) -> None:
    for column, (name, parts) in zip(st.columns(len(panels), border=True), panels.items(), strict=True):
        with column:
            html("heading", name)
            content(lake, parts)


def _image(lake: Lake, image: Image, width: int) -> None:
    try:
        if image.sha256 is None:
            return html("note", f"Absent image: {image.name}")
        # Given a width or another format, Streamlit would shrink or recompress what people are asked to judge.
        shown = images.prepare(lake.image(image.sha256), accepted=("image/jpeg", "image/png"), max_side=1400)
        st.container(width=width).image(shown.data, output_format="PNG" if shown.media_type == "image/png" else "JPEG")
    except (OSError, images.UnreadableImage):
        st.caption("This image is missing from the lake, or damaged. Ingest its file again.")


def _with_empty_cells(row: tuple[Any, ...]) -> list[Any]:
    return [cell if is_known(cell) else None for cell in row]
