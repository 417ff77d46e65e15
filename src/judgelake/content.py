"""Prompts and responses: ordered text and image parts."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from judgelake.system.hashing import digest

if TYPE_CHECKING:
    import PIL.Image


@dataclass(frozen=True, slots=True)
class Text:
    text: str


@dataclass(frozen=True, slots=True)
class Image:
    """An image. A judge gets its original bytes in `data`, and never its name.

    An absent image has a name and no hash.
    """

    sha256: str | None
    name: str = ""
    data: bytes = field(default=b"", repr=False, compare=False)

    def open(self) -> PIL.Image.Image:
        """The picture as a person sees it: upright, RGB, with transparency on white."""
        from judgelake.material.images import upright

        return upright(self.data)


class Content(tuple[Text | Image, ...]):
    """A tuple of `Text` and `Image` parts, in reading order."""

    __slots__ = ()

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self if isinstance(part, Text))

    @property
    def images(self) -> tuple[Image, ...]:
        return tuple(part for part in self if isinstance(part, Image))


@dataclass(frozen=True)
class Turn:
    role: str
    content: Content


_TURN_LABEL = re.compile(r"(System|Developer|User|Assistant|Tool|Tools|Function|Function_call|Observation):(?: |\Z)")


def flattened(turns: Sequence[Turn]) -> Content:
    """A conversation as it is stored and shown: each turn starts a part of its own, with its role."""
    if len(turns) == 1:
        return turns[0].content
    parts: list[Text | Image] = []
    for turn in turns:
        head, *rest = turn.content or [Text("")]
        label = f"{turn.role.capitalize()}:"
        parts += [Text(f"{label} {head.text}"), *rest] if isinstance(head, Text) else [Text(label), head, *rest]
    return Content(parts)


def turns_of(content: Content, role: str) -> list[Turn]:
    """The reverse of `flattened`. Anything but a conversation is one turn, in `role`."""
    labels = [_TURN_LABEL.match(part.text) if isinstance(part, Text) else None for part in content]
    if sum(map(bool, labels)) < 2:
        return [Turn(role, content)]
    turns: list[tuple[str, list[Text | Image]]] = [] if labels[0] else [(role, [])]
    for part, label in zip(content, labels, strict=True):
        if label:
            turns.append((label[1].lower(), list(text_content(label.string[label.end() :]))))
        else:
            turns[-1][1].append(part)
    return [Turn(name, Content(parts)) for name, parts in turns]


def text_content(text: str) -> Content:
    return Content([Text(text)] if text else [])


def is_complete(content: Content | None) -> bool:
    return content is not None and all(image.sha256 for image in content.images)


def identity(content: Content) -> list[tuple[str, str]]:
    """What makes two contents the same. A file name counts only while the image is absent."""
    return [
        ("text", part.text)
        if isinstance(part, Text)
        else ("image", part.sha256)
        if part.sha256
        else ("absent", part.name)
        for part in content
    ]


def from_identity(parts: Iterable[Iterable[str]]) -> Content:
    return Content(Text(value) if kind == "text" else Image(value) for kind, value in parts)


def content_hash(content: Content | None) -> str | None:
    """None while anything is absent: such content is never sent to a judge."""
    return digest(identity(content)) if content is not None and is_complete(content) else None


def to_parts(content: Content | None) -> list[dict[str, str | None]] | None:
    """Content as the lake stores it."""
    if content is None:
        return None
    return [
        {"kind": "text", "value": part.text, "sha256": None}
        if isinstance(part, Text)
        else {"kind": "image", "value": part.name, "sha256": part.sha256}
        for part in content
    ]


def from_parts(parts: Iterable[Mapping[str, Any]] | None) -> Content:
    return Content(
        Text(part["value"]) if part["kind"] == "text" else Image(part["sha256"], part["value"])
        for part in (() if parts is None else parts)
    )
