"""A judgment is what a judge made of an item. It is read from saved replies, and becomes rows of the lake."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from judgelake.judges import scoring
from judgelake.judges.judge import Judge
from judgelake.lake.schema import CHOICES, JUDGMENTS, SCORES, Table
from judgelake.replies.reading import READER, Reading
from judgelake.runner.cache import SavedReply
from judgelake.runner.request import Request

READINGS: dict[str, Table] = {"pairwise": JUDGMENTS, "pointwise": SCORES, "listwise": CHOICES}
NOT_MADE, NOT_TAKEN = SavedReply("error", "the call was not made"), SavedReply("unsupported", "")


@dataclass(frozen=True)
class Judgment:
    """One order and sample of an item. `value` is a verdict as displayed, a score or a text, and None if unusable."""

    value: Any
    status: str
    order: str
    requests: Sequence[Request]
    replies: Sequence[SavedReply]
    # One list for each request.
    read: Sequence[list[Reading]]

    @property
    def readings(self) -> list[Reading]:
        return [reading for own in self.read for reading in own]


def judgments_of(judge: Judge, requests: Iterable[Request], saved: Mapping[str, SavedReply]) -> list[Judgment]:
    """Read one item's replies, by order and then by sample."""
    groups = defaultdict(list)
    for request in requests:
        groups[request.shown_order, request.sample].append(request)
    return [_judgment(judge, group, saved) for group in groups.values()]


def _judgment(judge: Judge, requests: list[Request], saved: Mapping[str, SavedReply]) -> Judgment:
    replies = [saved.get(request.key, NOT_MADE) if request.key else NOT_TAKEN for request in requests]
    read = [read_reply(judge, one, reply.outcome, reply.text) for one, reply in zip(requests, replies, strict=True)]
    readings = [reading for own in read for reading in own]
    value: Any
    if requests[0].mode == "generate":
        status = replies[0].outcome
        value = replies[0].text if status == "ok" else None
    elif requests[0].mode == "pointwise":
        value, status = scoring.combined(judge, readings)
    else:
        value, status = readings[0].value, readings[0].status
    return Judgment(value, status, requests[0].shown_order, requests, replies, read)


def read_reply(judge: Judge, request: Request, outcome: str, text: str | None) -> list[Reading]:
    return judge.read(request.ask, request.task, outcome, text) if request.mode in READINGS else []


def criteria_in(judgments: Iterable[Judgment]) -> set[str]:
    """The criteria on which any of them has a usable score."""
    return {reading.criterion for judgment in judgments for reading in judgment.readings if reading.status == "ok"}


def reading_rows(
    judge: Judge, request: Request, call_id: int | None, readings: Iterable[Reading]
) -> list[dict[str, Any]]:
    """Rows for the table that READINGS names."""
    shared = {
        "dataset": request.dataset,
        "judge": judge.name,
        "judge_version": judge.version,
        "sample": request.sample,
        "origin": "call",
        "call_id": call_id,
        "call_key": request.key or None,
        "reader": READER,
    }
    return [
        {**shared, "status": reading.status, "criterion": reading.criterion, **_columns_of(request, reading)}
        for reading in readings
    ]


def _columns_of(request: Request, reading: Reading) -> dict[str, Any]:
    if request.mode == "pairwise":
        return {
            "pair_id": request.subject_id,
            "shown_order": request.shown_order,
            "verdict": reading.value,
            "confidence": reading.confidence,
            "score_first": reading.score_first,
            "score_second": reading.score_second,
        }
    if request.mode == "pointwise":
        return {
            "response_id": request.subject_id,
            "question": request.question,
            "step": reading.step,
            "step_count": request.ask.count,
            "score": reading.value,
        }
    picked = request.shown[ord(str(reading.value)) - ord("A")] if reading.value and request.shown else None
    return {"prompt_id": request.subject_id, "shown": request.shown, "picked_id": picked}
