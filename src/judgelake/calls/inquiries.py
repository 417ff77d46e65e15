"""The one way from a row to a request: rows make a subject, a subject makes inquiries, and those unpaid make jobs.

`judge`, `probe`, `drift` and a loaded judge all come this way, so the same row is the same call in each.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson

from judgelake.calls.jobs import Job, Target
from judgelake.content import from_parts
from judgelake.hashing import digest
from judgelake.judges.judge import Ask, Display, Judge, call_key
from judgelake.judges.protocol import Mode
from judgelake.judges.template import Subject

Row = Mapping[str, Any]
ORDERS = ("forward", "reverse")


@dataclass(frozen=True, slots=True)
class Entry:
    """A subject to ask about. `place` is that of its prompt in the one order that all judges follow.

    Without a `subject_id` its replies are saved, and no reading of them. Only a listwise call needs the last two.
    """

    dataset: str
    subject: Subject
    place: int
    samples: Sequence[int] = (0,)
    orders: Sequence[str] = ORDERS
    subject_id: str | None = None
    response_ids: Sequence[str] = ()
    content_hashes: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Inquiry:
    """One call, paid for or not. `display` is None for what the judge cannot take, and `shows` is its hash."""

    target: Target
    display: Display | None
    shows: str | None
    place: int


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


def inquiries_of(judge: Judge, mode: Mode, entry: Entry) -> Iterator[Inquiry]:
    for order, ids, samples, shown in _showings(judge, mode, entry):
        for ask in judge.asks(mode, shown):
            yield from sampled(judge, mode, entry, ask, samples, order, ids)


def sampled(
    judge: Judge,
    mode: Mode,
    entry: Entry,
    ask: Ask,
    samples: Sequence[int],
    order: str = "",
    shown: list[str] | None = None,
) -> Iterator[Inquiry]:
    shows = digest(ask.display) if ask.display else None
    asked = (mode, entry.dataset, entry.subject.task, ask.criterion, ask.step, ask.count)
    for sample in samples:
        key = call_key(judge.fingerprint, shows, sample) if shows else None
        yield Inquiry(Target(*asked, sample, key, entry.subject_id, order, shown), ask.display, shows, entry.place)


def _showings(judge: Judge, mode: Mode, entry: Entry) -> Iterator[tuple[str, list[str] | None, Sequence[int], Subject]]:
    """Each order that the responses are shown in: its name or its ids, its samples, and the subject so arranged."""
    subject = entry.subject
    if mode == "pointwise":
        yield "", None, entry.samples, subject
    elif mode == "pairwise":
        turned = replace(subject, responses=subject.responses[::-1])
        yield from ((order, None, entry.samples, subject if order == "forward" else turned) for order in entry.orders)
    else:
        for sample in entry.samples:
            # Shuffled by content, since ids and file order can give the right answer away.
            seeds = [digest(judge.config.seed, sample, entry.subject_id, each) for each in entry.content_hashes]
            places = sorted(range(len(seeds)), key=seeds.__getitem__)
            shuffled = replace(subject, responses=tuple(subject.responses[place] for place in places))
            yield "", [entry.response_ids[place] for place in places], (sample,), shuffled


def jobs_of(unpaid: Sequence[tuple[Inquiry, bool]]) -> Iterator[Job]:
    """For inquiries that a budget must afford all or none of, each with whether it has failed before."""
    for index, (inquiry, has_failed) in enumerate(unpaid):
        yield Job(inquiry.target, inquiry.display or [], has_failed, inquiry.place, 0 if index else len(unpaid))
