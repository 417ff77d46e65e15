"""A plan says which of a judge's requests are saved, and which must be sent."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import lru_cache

import numpy as np

from judgelake.judges.judge import Judge
from judgelake.runner.cache import Entry, ReplyCache, SavedReply
from judgelake.runner.items import Item
from judgelake.runner.judgment import NOT_TAKEN, Judgment, judgments_of
from judgelake.runner.request import Request, requests_of

# Says of each request whether the lake holds its reading already.
AreDone = Callable[[Sequence[Request]], Sequence[bool]]
# A request is found again as the nth of its item. So a plan needs some 60 bytes for each, whatever it shows.
_ROW = np.dtype(
    [
        ("item", "i4"),
        ("nth", "i4"),
        ("place", "i8"),
        ("sample", "i4"),
        ("state", "i1"),
        ("cut_at", "i4"),
        ("key", "S32"),
    ]
)
_REQUESTS_AT_A_TIME = 2000


class State(IntEnum):
    NEW = 0
    FAILED_BEFORE = 1
    # It has the key of a request that is being sent, whose reply will serve both.
    REPEAT = 2
    SAVED = 3
    NOT_TAKEN = 4
    IN_A_BATCH = 5


class Plan:
    """`items` may be read from disk one by one. The requests of a plain list of items are made only once."""

    def __init__(self, judge: Judge, items: Sequence[Item], cache: ReplyCache, are_done: AreDone | None = None) -> None:
        self.judge, self.cache, self.items = judge, cache, items
        self.planned = 0
        self._requests = lru_cache(None if isinstance(items, list) else 256)(lambda n: requests_of(judge, items[n]))
        self._rows = np.concatenate([np.empty(0, _ROW), *self._rows_to_do(are_done)])

    def _rows_to_do(self, are_done: AreDone | None) -> Iterator[np.ndarray]:
        numbers = range(len(self.items))
        listed = ((number, nth, each) for number in numbers for nth, each in enumerate(self._requests(number)))
        while some := list(itertools.islice(listed, _REQUESTS_AT_A_TIME)):
            self.planned += len(some)
            if are_done:
                done = are_done([request for *_, request in some])
                some = [each for each, is_done in zip(some, done, strict=True) if not is_done]
            rows = [(number, nth, each.place, each.sample, State.NEW, 0, each.key) for number, nth, each in some]
            yield np.array(rows, _ROW)

    @property
    def keys(self) -> set[str]:
        return {key.decode() for key in self._rows["key"] if key}

    @property
    def is_empty(self) -> bool:
        return not len(self._rows)

    def look_up(self) -> None:
        """Give each request its state, by what the cache held at its last refresh."""
        for start in range(0, len(self._rows), _REQUESTS_AT_A_TIME):
            rows = self._rows[start : start + _REQUESTS_AT_A_TIME]
            keys = [key.decode() for key in rows["key"]]
            entries = self.cache.entries(keys)
            rows["state"] = [self._state_of(key, entries.get(key)) for key in keys]
            rows["cut_at"] = [entries[key].cut_at if key in entries else 0 for key in keys]
        # A call that failed before would make a poor first test of the judge, so those go last.
        self._rows = rows = self._rows[np.lexsort([self._rows[name] for name in ("sample", "item", "place", "state")])]
        unpaid = np.flatnonzero(rows["state"] <= State.FAILED_BEFORE)
        firsts = np.unique(rows["key"][unpaid], return_index=True)[1]
        rows["state"][np.delete(unpaid, firsts)] = State.REPEAT

    def _state_of(self, key: str, entry: Entry | None) -> State:
        if not key:
            return State.NOT_TAKEN
        if entry and not entry.has_failed:
            return State.SAVED
        if key in self.cache.in_batches:
            return State.IN_A_BATCH
        return State.FAILED_BEFORE if entry else State.NEW

    def count(self, *states: State) -> int:
        return len(self._in(*states))

    def calls(self, before: float = math.inf) -> int:
        """How many requests must be sent, for the prompts before that place."""
        return int((self._in(State.NEW, State.FAILED_BEFORE)["place"] < before).sum())

    def missing(self, before: float = math.inf) -> Iterator[list[Request]]:
        """The requests to send, item by item. A budget pays for all of an item's, or for none."""
        rows = self._in(State.NEW, State.FAILED_BEFORE)
        for _, of_item in itertools.groupby(rows[rows["place"] < before], lambda row: (row["item"], row["state"])):
            yield [self._to_send(row) for row in of_item]

    def _to_send(self, row: np.void) -> Request:
        failed_before = bool(row["state"] == State.FAILED_BEFORE)
        return replace(self._request_at(row), failed_before=failed_before, cut_at=int(row["cut_at"]))

    def with_replies(self, *states: State) -> Iterator[tuple[Request, SavedReply]]:
        """Each request in one of these states that has a reply by now, with that reply."""
        rows = self._in(*states)
        rows = rows[np.argsort(rows["key"], kind="stable")]
        keys = np.ascontiguousarray(rows["key"])
        for row in rows[keys == b""]:
            yield self._request_at(row), NOT_TAKEN
        wanted = {key.decode() for key in keys if key}
        for key, reply in self.cache.replies(wanted) if wanted else ():
            for row in rows[keys.searchsorted(key.encode()) : keys.searchsorted(key.encode(), "right")]:
                yield self._request_at(row), reply

    def datasets_with(self, state: State) -> list[str]:
        return sorted({self.items[int(number)].dataset for number in np.unique(self._in(state)["item"])})

    def judgments(self, saved: dict[str, SavedReply]) -> list[list[Judgment]]:
        """For each item, a judgment for every order and sample."""
        return [judgments_of(self.judge, self._requests(number), saved) for number in range(len(self.items))]

    def _in(self, *states: State) -> np.ndarray:
        return self._rows[np.isin(self._rows["state"], states)]

    def _request_at(self, row: np.void) -> Request:
        return self._requests(int(row["item"]))[int(row["nth"])]


def planned(judge: Judge, items: Sequence[Item], cache: ReplyCache, are_done: AreDone | None = None) -> Plan:
    """Make a plan, and look it up in the lake as that is now."""
    plan = Plan(judge, items, cache, are_done)
    if not plan.is_empty:
        cache.refresh()
        plan.look_up()
    return plan
