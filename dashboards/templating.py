"""HTML from templates. This is the only way users' text reaches a page, and it is always escaped."""

from pathlib import Path

import jinja2

FOLDER = Path(__file__).parent / "templates"
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(FOLDER), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def fragment(macro: str, *values: object) -> str:
    return str(getattr(TEMPLATES.get_template("answer.html").module, macro)(*values))
