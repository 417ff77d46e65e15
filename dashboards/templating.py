"""HTML from templates. This is the only way users' text reaches a page, and it is always escaped."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2

from judgelake.advice.answer import CHANGED, COST, FAILED, FOOLED, HABITS, LEAD, NEXT, PROBES, RUN, Answer

# In the order in which the front page gives them.
_UNFOLDED = (COST, FOOLED, PROBES, CHANGED, RUN, HABITS, NEXT)
FOLDER = Path(__file__).parent / "templates"
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(FOLDER), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def _in_plain_text(reply: str) -> str:
    """A reply that is one JSON object, as a Python judge's is, becomes a line for each of its values."""
    with suppress(ValueError, RecursionError):
        found = json.loads(reply)
        if isinstance(found, dict):
            return "\n".join(_lines(found))
    return reply


def _lines(values: dict[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in values.items():
        title = f"{indent}{name.replace('_', ' ').capitalize()}:"
        if isinstance(value, dict):
            yield from (title, *_lines(value, f"{indent}  "))
        elif value is not None:
            yield f"{title} {value}"


def _opening(answer: Answer) -> tuple[str, ...]:
    """What stands under the headline, to make three sentences at most."""
    return answer.sections.get(LEAD, ())[: 1 if ". " in answer.headline else 2]


TEMPLATES.filters["in_plain_text"] = _in_plain_text
TEMPLATES.globals.update(LEAD=LEAD, FAILED=FAILED, UNFOLDED=_UNFOLDED, opening=_opening)


def fragment(macro: str, *values: object) -> str:
    return str(getattr(TEMPLATES.get_template("answer.html").module, macro)(*values))
