"""Asking a judge about things that are not in a dataset, and getting the replies back.

The calls are keyed and saved like any others, so a saved one is not paid for again.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from judgelake.calls.call import Call
from judgelake.calls.estimate import Estimate, estimate
from judgelake.calls.items import Item, bundled, calls_of
from judgelake.calls.judging import waves
from judgelake.calls.run import Run, Work
from judgelake.calls.saved import IN_A_BATCH, SavedReply, saved_calls
from judgelake.calls.subjects import extras_of
from judgelake.judges import extras, scoring
from judgelake.judges.judge import Judge
from judgelake.lake.current import Connection, snapshot
from judgelake.lake.store import Lake
from judgelake.replies.reading import Reading

_NOT_MADE, _NOT_TAKEN = SavedReply("error", "the call was not made"), SavedReply("unsupported", "")


@dataclass(frozen=True)
class Opinion:
    """What a judge made of one subject in one order: a verdict as displayed, or a score. None if it is unusable."""

    value: Any
    status: str
    order: str
    calls: Sequence[Call]
    replies: Sequence[SavedReply]
    # One list for each call.
    read: Sequence[list[Reading]]

    @property
    def readings(self) -> list[Reading]:
        return [reading for own in self.read for reading in own]


# For each judge, what to ask it about.
Questions = Sequence[tuple[Judge, Sequence[Item]]]


def ask_together(run: Run, questions: Questions) -> list[list[list[Opinion]]]:
    """For each judge and each of its items, an opinion for every order and sample."""
    with snapshot(run.lake) as con:
        for judge, items in questions:
            check(con, judge, items)
        run.register(con, [judge for judge, _ in questions], ())
    return opinions_from(run, questions)


def opinions_from(run: Run, questions: Questions) -> list[list[list[Opinion]]]:
    """The same, from judges that have been checked and registered."""
    planned = [planned_for(judge, items) for judge, items in questions]
    asked = [(judge, list(itertools.chain(*own))) for (judge, _), own in zip(questions, planned, strict=True)]
    answered = zip(questions, planned, replies_to(run, asked), strict=True)
    return [[opinions_of(judge, each, saved) for each in own] for (judge, _), own, saved in answered]


def replies_to(run: Run, asked: Sequence[tuple[Judge, Sequence[Call]]]) -> list[dict[str, SavedReply]]:
    """Each judge's replies, by key. The judges keep in step, so a budget is shared fairly."""
    calls = {judge.name: own for judge, own in asked}

    def find(judge: Judge) -> dict[str, SavedReply]:
        return run.saved_calls(judge).find(keys_of(calls[judge.name]))

    for wave in waves([judge for judge, _ in asked]):
        going = (judge for judge in wave if not run.has_stopped(judge))
        run.call([work_for(judge, calls[judge.name], find(judge)) for judge in going])
    return [find(judge) for judge, _ in asked]


def estimate_for(lake: Lake, judge: Judge, items: Sequence[Item]) -> Estimate:
    calls = list(itertools.chain(*planned_for(judge, items)))
    with saved_calls(lake, judge) as saved, snapshot(lake) as con:
        check(con, judge, items)
        work = work_for(judge, calls, saved.find(keys_of(calls)))
        return estimate(con, judge, len(calls), work.count, (call.display for call in work.calls))


def check(con: Connection, judge: Judge, items: Sequence[Item]) -> None:
    extras.check(judge, (item.subject for item in items), extras_of(con, [*{each.dataset for each in items}]))


def criteria_in(opinions: Iterable[Opinion]) -> set[str]:
    """Those on which any of them has a usable score."""
    return {reading.criterion for opinion in opinions for reading in opinion.readings if reading.status == "ok"}


def planned_for(judge: Judge, items: Iterable[Item]) -> list[list[Call]]:
    return [list(calls_of(judge, judge.rubric.mode, item)) for item in items]


def keys_of(calls: Iterable[Call]) -> set[str]:
    return {call.call_key for call in calls if call.call_key}


def work_for(judge: Judge, calls: Iterable[Call], saved: Mapping[str, SavedReply]) -> Work:
    """Each call that is not saved, once. A budget pays for all of those with one place, or for none."""
    seen = {key for key, reply in saved.items() if reply.outcome != "error" or reply is IN_A_BATCH}
    has_worked, unpaid = bool(seen), defaultdict(list)
    for call in calls:
        if (key := call.call_key) and key not in seen:
            seen.add(key)
            unpaid[call.place].append((call, key in saved))
    calls = (call for place in sorted(unpaid) for call in bundled(unpaid[place]))
    return Work(judge, sum(map(len, unpaid.values())), calls, has_worked)


def reply_to(call: Call, saved: Mapping[str, SavedReply]) -> SavedReply:
    return saved.get(call.call_key, _NOT_MADE) if call.call_key else _NOT_TAKEN


def opinions_of(judge: Judge, calls: Iterable[Call], saved: Mapping[str, SavedReply]) -> list[Opinion]:
    """From one item's calls, by order and then by sample."""
    groups = defaultdict(list)
    for call in calls:
        groups[call.shown_order, call.sample].append(call)
    return [_opinion(judge, group, saved) for group in groups.values()]


def _opinion(judge: Judge, calls: list[Call], saved: Mapping[str, SavedReply]) -> Opinion:
    replies = tuple(reply_to(call, saved) for call in calls)
    read = [_read(judge, *both) for both in zip(calls, replies, strict=True)]
    readings = [reading for own in read for reading in own]
    is_scored = judge.rubric.mode == "pointwise"
    value, status = scoring.combined(judge, readings) if is_scored else (readings[0].value, readings[0].status)
    return Opinion(value, status, calls[0].shown_order, calls, replies, read)


def _read(judge: Judge, call: Call, reply: SavedReply) -> list[Reading]:
    return judge.read(call.ask, call.task, reply.outcome, reply.text, lambda: call.display or None)
