"""A call, what a worker says of it, and how its reply becomes rows of the lake."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from judgelake.judges.judge import Ask, Display, Judge
from judgelake.judges.protocol import Mode
from judgelake.lake.schema import CHOICES, JUDGMENTS, SCORES, Table
from judgelake.replies.reading import READER, Reading

READINGS: dict[str, Table] = {"pairwise": JUDGMENTS, "pointwise": SCORES, "listwise": CHOICES}


@dataclass(slots=True)
class Call:
    """One question to a judge, paid for or not. The subject is a pair, a response or, in a list, a prompt.

    Without a subject the reply is saved, and no reading of it. What the judge cannot take has no key.
    """

    mode: Mode
    dataset: str
    task: str
    criterion: str
    step: int | None
    count: int | None
    sample: int
    call_key: str | None
    subject_id: str | None = None
    shown_order: str = ""
    shown: list[str] | None = None
    # The hash of its display, and its prompt's place in the seeded order.
    shows: str | None = None
    place: int = 0
    display: Display = field(default_factory=list)
    failed_before: bool = False
    # A pair's first call counts all of the pair's calls, which a budget must afford together. The rest have 0.
    together: int = 1
    # The number of its latest dispatch, so that a later attempt outranks an earlier.
    seq: int = 0
    failures: int = 0
    rate_limits: int = 0

    @property
    def ask(self) -> Ask:
        return Ask(self.criterion, None, self.step, self.count)


@dataclass(frozen=True, slots=True)
class Receipt:
    """How one attempt ended. `cause` is set if it failed. `cost` is None if it may be billed, at an unknown price."""

    seq: int
    status: str
    cost: float | None = 0.0
    cause: str | None = None
    message: str = ""
    retry_after: float | None = None


@dataclass(frozen=True, slots=True)
class Report:
    """A worker's news: attempts that ended, those now safe in the lake, and why saving failed, if it did."""

    receipts: list[Receipt]
    saved: list[int]
    write_error: str | None = None


def question_name(criterion: str, step: int | None) -> str:
    return f"{criterion}#{step}" if step else criterion


def reading_rows(
    judge: Judge,
    call: Call,
    outcome: str,
    reply: str | None,
    call_id: int | None,
    display: Callable[[], Display | None],
) -> list[dict[str, Any]]:
    if call.mode not in READINGS:
        return []
    return rows_of(judge, call, call_id, judge.read(call.ask, call.task, outcome, reply, display))


def rows_of(judge: Judge, call: Call, call_id: int | None, readings: Iterable[Reading]) -> list[dict[str, Any]]:
    shared = {
        "dataset": call.dataset,
        "judge": judge.name,
        "judge_version": judge.version,
        "sample": call.sample,
        "origin": "call",
        "call_id": call_id,
        "call_key": call.call_key,
        "reader": READER,
    }
    rows = []
    for reading in readings:
        row: dict[str, Any] = {**shared, "status": reading.status, "criterion": reading.criterion}
        if call.mode == "pairwise":
            row.update(pair_id=call.subject_id, shown_order=call.shown_order, verdict=reading.value)
            row.update(
                confidence=reading.confidence, score_first=reading.score_first, score_second=reading.score_second
            )
        elif call.mode == "pointwise":
            question = question_name(call.criterion, call.step)
            row.update(response_id=call.subject_id, question=question, step=reading.step, score=reading.value)
            row.update(step_count=call.count)
        else:
            picked = call.shown[ord(str(reading.value)) - ord("A")] if reading.value and call.shown else None
            row.update(prompt_id=call.subject_id, shown=call.shown, picked_id=picked)
        rows.append(row)
    return rows
