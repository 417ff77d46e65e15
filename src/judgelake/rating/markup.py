"""A response as HTML. No character of it is lost, HTML in it stays text, and it can neither link nor load."""

import html
import re
from typing import Any
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

# Longer text would take too long to lay out.
MOST_RENDERED = 200_000
# Between single dollars it must look like mathematics, and not like two prices.
_FORMULA = re.compile(
    r"\$\$([^$]{1,2000})\$\$|\\\[(.{1,2000}?)\\\]|\\\((.{1,2000}?)\\\)|\$(?=[^$\n]*[\\^_=])(?!\s)([^$\n]{1,500})(?<!\s)\$(?!\d)",
    re.DOTALL,
)
# Only **bold** is emphasis. One star or an underscore is as often a product, a pattern or a name.
_LITERAL = re.compile(r"_+|(?<=[\w)\]])\*+(?=[\w(])|\*(?!\*)|\*{3,}")
_KEPT_ATTRIBUTES = ("mathvariant", "stretchy", "fence", "linethickness", "columnalign")


def _formula(state: StateInline, silent: bool) -> bool:
    if match := _FORMULA.match(state.src, state.pos, state.posMax):
        if not silent:
            token = state.push("formula", "", 0)
            token.content, token.markup = next(filter(None, match.groups())), match[0]
        state.pos = match.end()
    return bool(match)


def _literal(state: StateInline, silent: bool) -> bool:
    if match := _LITERAL.match(state.src, state.pos, state.posMax):
        state.pending += "" if silent else match[0]
        state.pos = match.end()
    return bool(match)


def _mathml(renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    """A formula that is not wholly understood is shown as it was written."""
    source = html.escape(tokens[index].markup)
    try:
        root = convert_to_element(tokens[index].content)
    except Exception:  # The converter's errors share no base class.
        return f"<code>{source}</code>"
    for element in root.iter():
        element.text = element.text and html.unescape(element.text)
        element.attrib = {name: value for name, value in element.attrib.items() if name in _KEPT_ATTRIBUTES}
    if "\\" in "".join(root.itertext()):
        return f"<code>{source}</code>"
    return f'<span title="{source}">{ElementTree.tostring(root, encoding="unicode", short_empty_elements=False)}</span>'


_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
_MARKDOWN.disable(["image", "link", "autolink", "reference", "escape", "entity"])
_MARKDOWN.inline.ruler.before("emphasis", "formula", _formula)
_MARKDOWN.inline.ruler.before("emphasis", "literal", _literal)
_MARKDOWN.add_render_rule("formula", _mathml)


def html_of(text: str) -> str | None:
    return _MARKDOWN.render(text) if len(text) <= MOST_RENDERED else None
