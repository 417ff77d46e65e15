"""Write docs/reference.md from the docstrings of the public names: python docs/make_reference.py"""

import inspect
import re
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import judgelake
from judgelake import api, client
from judgelake.advice.answer import Answer
from judgelake.rewards.judge import LoadedJudge

PAGE = Path(__file__).with_name("reference.md")
OPENING = """# Python reference

This page is made from the docstrings, by `python docs/make_reference.py`. [Python](python.md) has the examples."""


def arguments_of(function: Any) -> str:
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    written = str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))
    # A default that is a function would show its address in memory.
    return re.sub(r"<function (\w+) at \w+>", r"\1", written)


def entry(name: str, value: Any) -> Iterator[str]:
    yield f"### `{name}`"
    if not inspect.isclass(value):
        yield f"```python\n{name.rpartition('.')[2]}{arguments_of(value)}\n```"
    # A dataclass without a docstring is given its signature as one.
    if (text := inspect.cleandoc(value.__doc__ or "")) and not text.startswith(f"{value.__name__}("):
        yield text
    if is_dataclass(value):
        yield f"Its fields are {', '.join(f'`{each.name}`' for each in fields(value))}."
    if inspect.isclass(value) and (members := list(members_of(value))):
        yield "\n".join(members)


def members_of(kind: type) -> Iterator[str]:
    for name, member in vars(kind).items():
        if not name.startswith("_") and (inspect.isfunction(member) or isinstance(member, property)):
            arguments = arguments_of(member) if inspect.isfunction(member) else ""
            meaning = " ".join((member.__doc__ or "").split())
            yield f"- `{name}{arguments}`: {meaning}" if meaning else f"- `{name}{arguments}`"


def reference() -> str:
    groups = {
        "The package": {f"judgelake.{name}": getattr(judgelake, name) for name in judgelake.__all__},
        "What its functions return": {"Answer": Answer, "LoadedJudge": LoadedJudge},
        "One function for each command": {
            f"api.{name}": getattr(api, name) for name in api.__all__ if name not in judgelake.__all__
        },
        "The client": {"client.Client": client.Client},
    }
    paragraphs = [OPENING]
    for title, names in groups.items():
        paragraphs += [f"## {title}", *(text for name, value in names.items() for text in entry(name, value))]
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
