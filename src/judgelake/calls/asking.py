"""Asking a judge about things that are not in a dataset, and getting the replies back.

The calls are keyed and saved like any others, so a saved one is not paid for again.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from judgelake.calls.estimate import Estimate, estimate
from judgelake.calls.inquiries import Entry, Inquiry, inquiries_of, jobs_of
from judgelake.calls.judging import waves
from judgelake.calls.run import Run, Work
from judgelake.calls.saved import Saved, saved_calls
from judgelake.calls.subjects import extras_of
from judgelake.judges import extras, scoring
from judgelake.judges.judge import Judge
from judgelake.lake.current import Connection, snapshot
from judgelake.lake.store import Lake
from judgelake.replies.reading import Reading

_NOT_MADE, _NOT_TAKEN = Saved("error", "the call was not made"), Saved("unsupported", "")


@dataclass(frozen=True)
class Opinion:
    """What a judge made of one subject in one order: a verdict as displayed, or a score. None if it is unusable."""

    value: Any
    status: str
    order: str
    calls: tuple[Saved, ...]
    readings: tuple[Reading, ...]


# For each judge, what to ask it about.
Questions = Sequence[tuple[Judge, Sequence[Entry]]]


def ask_together(run: Run, questions: Questions) -> list[list[list[Opinion]]]:
    """For each judge and each of its entries, an opinion for every order and sample."""
    with snapshot(run.lake) as con:
        for judge, entries in questions:
            _check(con, judge, entries)
        run.register(con, [judge for judge, _ in questions], ())
    planned = [planned_for(judge, entries) for judge, entries in questions]
    asked = [(judge, list(itertools.chain(*own))) for (judge, _), own in zip(questions, planned, strict=True)]
    answered = zip(questions, planned, replies_to(run, asked), strict=True)
    return [[opinions_of(judge, each, saved) for each in own] for (judge, _), own, saved in answered]


def replies_to(run: Run, asked: Sequence[tuple[Judge, Sequence[Inquiry]]]) -> list[dict[str, Saved]]:
    """Each judge's replies, by key. The judges keep in step, so a budget is shared fairly."""
    inquiries = {judge.name: own for judge, own in asked}
    with ExitStack() as stack:
        saved = {judge.name: stack.enter_context(saved_calls(run.lake, judge)) for judge, _ in asked}

        def find(judge: Judge) -> dict[str, Saved]:
            return saved[judge.name].find(keys_of(inquiries[judge.name]))

        for wave in waves([judge for judge, _ in asked]):
            going = (judge for judge in wave if not run.has_stopped(judge))
            run.call([work_for(judge, inquiries[judge.name], find(judge)) for judge in going])
        return [find(judge) for judge, _ in asked]


def estimate_for(lake: Lake, judge: Judge, entries: Sequence[Entry]) -> Estimate:
    inquiries = list(itertools.chain(*planned_for(judge, entries)))
    with saved_calls(lake, judge) as saved, snapshot(lake) as con:
        _check(con, judge, entries)
        work = work_for(judge, inquiries, saved.find(keys_of(inquiries)))
        return estimate(con, judge, len(inquiries), work.calls, (job.display for job in work.jobs))


def _check(con: Connection, judge: Judge, entries: Sequence[Entry]) -> None:
    extras.check(judge, (entry.subject for entry in entries), extras_of(con, [*{each.dataset for each in entries}]))
    for task in {entry.subject.task for entry in entries}:
        scoring.check(judge, task)


def planned_for(judge: Judge, entries: Iterable[Entry]) -> list[list[Inquiry]]:
    return [list(inquiries_of(judge, judge.rubric.mode, entry)) for entry in entries]


def keys_of(inquiries: Iterable[Inquiry]) -> set[str]:
    return {inquiry.target.call_key for inquiry in inquiries if inquiry.target.call_key}


def work_for(judge: Judge, inquiries: Iterable[Inquiry], saved: Mapping[str, Saved]) -> Work:
    """Each call that is not saved, once. A budget pays for all of those with one place, or for none."""
    seen = {key for key, call in saved.items() if call.outcome != "error"}
    has_worked, unpaid = bool(seen), defaultdict(list)
    for inquiry in inquiries:
        if (key := inquiry.target.call_key) and key not in seen:
            seen.add(key)
            unpaid[inquiry.place].append((inquiry, key in saved))
    jobs = (job for place in sorted(unpaid) for job in jobs_of(unpaid[place]))
    return Work(judge, sum(map(len, unpaid.values())), jobs, has_worked)


def reply_to(inquiry: Inquiry, saved: Mapping[str, Saved]) -> Saved:
    return saved.get(inquiry.target.call_key, _NOT_MADE) if inquiry.target.call_key else _NOT_TAKEN


def opinions_of(judge: Judge, inquiries: Iterable[Inquiry], saved: Mapping[str, Saved]) -> list[Opinion]:
    """From one entry's inquiries, by order and then by sample."""
    groups = defaultdict(list)
    for inquiry in inquiries:
        groups[inquiry.target.shown_order, inquiry.target.sample].append(inquiry)
    return [_opinion(judge, group, saved) for group in groups.values()]


def _opinion(judge: Judge, inquiries: list[Inquiry], saved: Mapping[str, Saved]) -> Opinion:
    calls = tuple(reply_to(inquiry, saved) for inquiry in inquiries)
    readings = tuple(reading for pair in zip(inquiries, calls, strict=True) for reading in _read(judge, *pair))
    is_scored = judge.rubric.mode == "pointwise"
    value, status = scoring.combined(judge, readings) if is_scored else (readings[0].value, readings[0].status)
    return Opinion(value, status, inquiries[0].target.shown_order, calls, readings)


def _read(judge: Judge, inquiry: Inquiry, call: Saved) -> list[Reading]:
    return judge.read(inquiry.target.ask, inquiry.target.task, call.outcome, call.text, lambda: inquiry.display)
