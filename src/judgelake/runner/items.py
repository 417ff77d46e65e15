"""An item is one thing to ask a judge about. Every command makes them from rows in the same way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from judgelake.content import Content, from_parts
from judgelake.judges.protocol import Mode
from judgelake.judges.template import Subject

Row = Mapping[str, Any]
ORDERS = ("forward", "reverse")


@dataclass(frozen=True, slots=True)
class Item:
    """A pair, a response, a list of responses, or a message to complete.

    `place` is that of its prompt in the one order that all judges follow. Without a `subject_id` its replies are
    saved, and no reading of them. Without a `mode` it is asked about in the judge's own.
    """

    dataset: str
    subject: Subject
    place: int
    samples: Sequence[int] = (0,)
    orders: Sequence[str] = ORDERS
    subject_id: str | None = None
    response_ids: Sequence[str] = ()
    content_hashes: Sequence[str] = ()
    prompt_id: str = ""
    mode: Mode | None = None


def message_item(dataset: str, task: str, message: Content, place: int, sample: int) -> Item:
    """An item that asks a chat model for text, and not for a verdict."""
    return Item(dataset, Subject(task, message, ()), place, [sample], mode="generate")


def subject_of(prompt: Row, responses: Sequence[Row], own_metadata: str | None) -> Subject:
    """Make a subject from rows as the lake stores them. `own_metadata` is the candidate's or the pair's."""
    return Subject(
        task=prompt["task"],
        prompt=from_parts(prompt["content"]),
        responses=tuple(from_parts(response["content"]) for response in responses),
        reference=from_parts(prompt["reference"]),
        metadata=_keyed(prompt["metadata"]),
        own_metadata=_keyed(own_metadata),
    )


def _keyed(metadata: str | None) -> dict[str, Any]:
    found = orjson.loads(metadata or "{}")
    return found if isinstance(found, dict) else {}
