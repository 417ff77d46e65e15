"""HTML from templates. This is the only way users' text reaches a page, and it is always escaped."""

import json
from contextlib import suppress
from pathlib import Path

import jinja2

from judgelake.advice.answer import FAILED, LEAD

FOLDER = Path(__file__).parent / "templates"
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(FOLDER), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def _in_plain_text(reply: str) -> str:
    """A reply that is one JSON object, as a Python judge's is, becomes a line for each of its values."""
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(reply), dict):
            lines = (
                f"{name.replace('_', ' ').capitalize()}: {value}" for name, value in found.items() if value is not None
            )
            return "\n".join(lines)
    return reply


TEMPLATES.filters["in_plain_text"] = _in_plain_text
TEMPLATES.globals.update(LEAD=LEAD, FAILED=FAILED)


def fragment(macro: str, *values: object) -> str:
    return str(getattr(TEMPLATES.get_template("answer.html").module, macro)(*values))
