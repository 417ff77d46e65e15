"""Filling {{placeholders}} in a prompt with text and images."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from judgelake.content import Content, Image, Text, text_content
from judgelake.errors import InputError, suggest
from judgelake.system.hashing import canonical

_PLACEHOLDER = re.compile(r"\{\{\s*([A-Za-z_][\w.]*)\s*\}\}")
_OF_MODE = {
    "pairwise": ("response_a", "response_b"),
    "pointwise": ("response", "step", "earlier_steps"),
    "listwise": ("responses",),
    "generate": (),
}
NOTHING = Content([Text("(none)")])


@dataclass(frozen=True, slots=True)
class Subject:
    """What may be displayed. It has no place for labels, ratings or generators."""

    task: str
    prompt: Content
    responses: tuple[Content, ...]
    reference: Content = field(default_factory=Content)
    metadata: Mapping[str, Any] = field(default_factory=dict)
    # That of the candidate's or the pair's own row, which goes before its prompt's.
    own_metadata: Mapping[str, Any] = field(default_factory=dict)

    @property
    def extras(self) -> set[str]:
        """What it has besides its prompt and responses, by the names that `extras_in` gives."""
        keys = {f"metadata.{key}" for key in (*self.metadata, *self.own_metadata)}
        return keys | {"reference"} if self.reference else keys

    def noted(self, key: str) -> Any:
        return self.own_metadata.get(key, self.metadata.get(key))


def default_inputs(mode: str, per_step: bool) -> dict[str, str]:
    if mode == "pairwise":
        return {"Request": "prompt", "Response A": "response_a", "Response B": "response_b"}
    if mode == "listwise":
        return {"Request": "prompt", "Responses": "responses"}
    if per_step:
        return {"Request": "prompt", "Earlier steps": "earlier_steps", "Step to rate": "step"}
    return {"Request": "prompt", "Response": "response"}


@lru_cache(maxsize=256)
def _pieces(text: str) -> list[str]:
    return _PLACEHOLDER.split(text)


def placeholders(text: str) -> list[str]:
    return _pieces(text)[1::2]


def extras_in(names: Iterable[str]) -> set[str]:
    """Of these placeholders, those that a row may lack: `reference`, and each `metadata.KEY`."""
    stems = (name if name.startswith("metadata.") else _split(name)[0] for name in names)
    return {stem for stem in stems if stem == "reference" or stem.startswith("metadata.")}


def check(text: str, mode: str, where: str) -> None:
    stems = ("prompt", "reference", *_OF_MODE[mode])
    valid = [stem + suffix for stem in stems for suffix in ("", "_text", "_images")]
    used = placeholders(text)
    for name in used:
        if name not in valid and not name.startswith("metadata."):
            raise InputError(f"{where}: a {mode} prompt has no {{{{{name}}}}}. {suggest(name, valid)}")
    shown = {_split(name)[0] for name in used}
    if mode == "pointwise" and "step" in shown:
        return
    for stem in _OF_MODE[mode]:
        if stem.startswith("response") and stem not in shown:
            raise InputError(f"{where} never shows {{{{{stem}}}}}, so the judge would not see it. Add it.")


def _split(name: str) -> tuple[str, str]:
    stem, _, suffix = name.rpartition("_")
    return (stem, suffix) if suffix in ("text", "images") else (name, "")


def value_of(name: str, subject: Subject, extra: Mapping[str, Content]) -> Content:
    if name.startswith("metadata."):
        value = subject.noted(name.removeprefix("metadata."))
        return text_content(value if isinstance(value, str) else "" if value is None else canonical(value))
    stem, only = _split(name)
    if stem == "responses":
        content = _lettered(subject.responses)
    elif stem.startswith("response"):
        content = subject.responses[stem == "response_b"]
    elif stem in ("prompt", "reference"):
        content = getattr(subject, stem)
    else:
        content = extra.get(stem, Content())
    return text_content(content.text) if only == "text" else Content(content.images) if only else content


def _lettered(responses: tuple[Content, ...]) -> Content:
    parts: list[Text | Image] = []
    for index, response in enumerate(responses):
        parts += [Text(f"{chr(10) if index else ''}[Response {chr(ord('A') + index)}]"), *response]
    return Content(parts)


def render(text: str, subject: Subject, extra: Mapping[str, Content], images_first: bool = False) -> Content:
    """Only the template is searched for placeholders, so braces in a response stay text."""
    parts: list[Text | Image] = []
    for index, piece in enumerate(_pieces(text)):
        filling = value_of(piece, subject, extra) if index % 2 else text_content(piece)
        if index % 2 and not filling and not (images_first and piece.endswith("_images")):
            filling = NOTHING
        for position, part in enumerate(filling):
            if isinstance(part, Text) and parts and isinstance(last := parts[-1], Text):
                parts[-1] = Text(last.text + ("\n" if position else "") + part.text)
            else:
                parts.append(part)
    if images_first:
        words = "".join(part.text for part in parts if isinstance(part, Text))
        return Content([*Content(parts).images, Text(words.strip())])
    # Some providers reject a text block that is only white space.
    return Content(part for part in parts if isinstance(part, Image) or part.text.strip())


def filled_in(text: str, message: str) -> str:
    """A rendered message without its template's own words."""
    for piece in _pieces(text)[::2]:
        message = message.replace(piece.strip(), "\n", 1) if piece.strip() else message
    return message
