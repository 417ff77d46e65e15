"""The one way from a row to a request: rows make an item, and an item makes calls.

`judge`, `probe`, `drift` and a loaded judge all come this way, so the same row is the same call in each.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson

from judgelake.calls.call import Call
from judgelake.content import from_parts
from judgelake.judges.judge import Ask, Judge, call_key
from judgelake.judges.protocol import Mode
from judgelake.judges.template import Subject
from judgelake.system.hashing import digest

Row = Mapping[str, Any]
ORDERS = ("forward", "reverse")


@dataclass(frozen=True, slots=True)
class Item:
    """A subject to ask about. `place` is that of its prompt in the one order that all judges follow.

    Without a `subject_id` its replies are saved, and no reading of them.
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


def subject_of(prompt: Row, responses: Sequence[Row], own_metadata: str | None) -> Subject:
    """From rows as the lake stores them. `own_metadata` is the candidate's or the pair's."""
    contents = tuple(from_parts(response["content"]) for response in responses)
    shared, own = (_keyed(metadata) for metadata in (prompt["metadata"], own_metadata))
    return Subject(
        prompt["task"], from_parts(prompt["content"]), contents, from_parts(prompt["reference"]), shared, own
    )


def _keyed(metadata: str | None) -> dict[str, Any]:
    found = orjson.loads(metadata or "{}")
    return found if isinstance(found, dict) else {}


def calls_of(judge: Judge, mode: Mode, item: Item) -> Iterator[Call]:
    for order, ids, samples, shown in _showings(judge, mode, item):
        for ask in judge.asks(mode, shown):
            yield from sampled(judge, mode, item, ask, samples, order, ids)


def sampled(
    judge: Judge,
    mode: Mode,
    item: Item,
    ask: Ask,
    samples: Sequence[int],
    order: str = "",
    shown: list[str] | None = None,
) -> Iterator[Call]:
    shows = digest(ask.display) if ask.display else None
    asked = (mode, item.dataset, item.subject.task, ask.criterion, ask.step, ask.count)
    for sample in samples:
        key = call_key(judge.fingerprint, shows, sample) if shows else None
        yield Call(*asked, sample, key, item.subject_id, order, shown, shows, item.place, ask.display or [])


def _showings(judge: Judge, mode: Mode, item: Item) -> Iterator[tuple[str, list[str] | None, Sequence[int], Subject]]:
    """Each order that the responses are shown in: its name or its ids, its samples, and the subject so arranged."""
    subject = item.subject
    if mode == "pointwise":
        yield "", None, item.samples, subject
    elif mode == "pairwise":
        turned = replace(subject, responses=subject.responses[::-1])
        yield from ((order, None, item.samples, subject if order == "forward" else turned) for order in item.orders)
    else:
        for sample in item.samples:
            # Shuffled by content, since ids and file order can give the right answer away.
            seeds = [digest(judge.config.seed, sample, item.subject_id, each) for each in item.content_hashes]
            places = sorted(range(len(seeds)), key=seeds.__getitem__)
            shuffled = replace(subject, responses=tuple(subject.responses[place] for place in places))
            yield "", [item.response_ids[place] for place in places], (sample,), shuffled


def bundled(unpaid: Sequence[tuple[Call, bool]]) -> Iterator[Call]:
    """Calls that a budget must afford all or none of, each with whether it has failed before."""
    for index, (call, has_failed) in enumerate(unpaid):
        yield replace(call, failed_before=has_failed, together=0 if index else len(unpaid))
