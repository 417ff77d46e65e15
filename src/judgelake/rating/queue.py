"""What each rater sees next, and saving what they say.

The lake is the only state. It is read again only when another command has written to it, so a rating takes the same
time however many there are.
"""

import itertools
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from judgelake.errors import JudgelakeError
from judgelake.lake import saved_settings
from judgelake.lake.current import snapshot
from judgelake.lake.schema import FLAGS, HUMAN_RATINGS
from judgelake.lake.store import Lake, run_id
from judgelake.rating import choices
from judgelake.rating.items import PAIR, PASS_FAIL, Item, Said, items_of, said_of
from judgelake.replies.reading import OVERALL
from judgelake.settings import Labels
from judgelake.system.hashing import coin, digest


class Refused(JudgelakeError):
    """Trying again would not help. The message is for the rater."""


@dataclass(frozen=True)
class Progress:
    done: int
    remaining: int
    upcoming: list[Item]
    last: Item | None
    # Those of the items that the page holds which still want this rater.
    still_open: list[str]


class Queue:
    def __init__(self, lake: Lake, dataset: str, grades_only: bool = False) -> None:
        self.lake, self.dataset = lake, dataset
        self._grades_only = grades_only
        self._runs: set[str] | None = None
        self._seq = itertools.count(1)
        self.refresh()

    def refresh(self) -> None:
        runs = self.lake.runs()
        if runs == self._runs:
            return
        saved = saved_settings.load(self.lake)
        self.rules = Labels(
            **{name: saved[f"labels.{name}"] for name in Labels.model_fields if f"labels.{name}" in saved}
        )
        with snapshot(self.lake) as con:
            self._items, self._said = items_of(con, self.dataset, self._grades_only), said_of(con, self.dataset)
        self._places = {item.key: place for place, item in enumerate(self._items)}
        self._is_drawn = np.array([item.is_drawn for item in self._items], bool)
        needed = [item.is_wanted * (1 if item.kind == PASS_FAIL else self.rules.min_raters) for item in self._items]
        self._lacking = np.array(needed, int)
        for own in self._said.values():
            for key, said in own.items():
                self._count(key, said, -1)
        self._orders: dict[str, Any] = {}
        # What is said from now on must outrank what the other command wrote, and so needs a later run.
        self._runs, self._run = runs, 0

    def name_for(self, typed: str) -> str:
        """A name that is in the lake stays as it is, and other spellings of it come to it."""
        name = unicodedata.normalize("NFC", typed).strip()
        alike = (known for known in sorted(self._said) if _folded(known) == _folded(name))
        return name if name in self._said else next(alike, name)

    def progress(self, rater: str, count: int = 2, besides: Collection[str] = ()) -> Progress:
        """The draw comes first, then what is nearest to a label. Beyond that each rater has an order of their own."""
        own, order = self._said.get(rater, {}), self._order_of(rater)
        is_open = (self._lacking > 0) & (order >= 0)
        priority = np.where(is_open, order + self._lacking + ~self._is_drawn * (self.rules.min_raters + 1), np.inf)
        still_open = [key for key in besides if key in self._places and is_open[self._places[key]]]
        priority[[self._places[key] for key in still_open]] = np.inf
        upcoming: list[Item] = []
        while len(upcoming) < count and np.isfinite(priority).any():
            upcoming.append(self._items[place := priority.argmin()])
            priority[place] = np.inf
        last = next((self._items[self._places[key]] for key in reversed(own) if key in self._places), None)
        return Progress(len(own), int(is_open.sum()), upcoming, last, still_open)

    def is_swapped(self, rater: str, item: Item) -> bool:
        """Whether this rater sees response B first. It is the same after an undo or a restart."""
        return item.kind == PAIR and coin(self.dataset, rater, item.pair_id)

    def rate(self, rater: str, key: str, shown: str, name: str, note: str = "") -> bool:
        """Returns whether it is new. Saying the same again changes nothing."""
        item = self._item(key)
        if item.shown != shown:
            raise Refused("That was not saved: its content was replaced while it was on your screen.")
        said = choices.said_by(item.kind, name, self.is_swapped(rater, item))
        if said is None:
            raise Refused("That was not saved: it is no answer to this question.")
        if before := self._said.get(rater, {}).get(key):
            if before != said:
                raise Refused("That was not saved: you have answered this one already, in another tab. That stands.")
            return False
        self._save(rater, item, said, note=note or None)
        self._said.setdefault(rater, {})[key] = said
        self._count(key, said, -1)
        self._order_of(rater)[self._places[key]] = -1
        return True

    def undo(self, rater: str, key: str) -> Item:
        item = self._item(key)
        if said := self._said.get(rater, {}).get(key):
            self._save(rater, item, said, retracted=True)
            del self._said[rater][key]
            self._count(key, said, 1)
            self._order_of(rater)[self._places[key]] = 0
        return item

    def _item(self, key: str) -> Item:
        if key not in self._places:
            raise Refused("That was not saved: the item has been given a label, or taken out of the data.")
        return self._items[self._places[key]]

    def _count(self, key: str, said: Said, change: int) -> None:
        if key in self._places and not said.kind:
            self._lacking[self._places[key]] += change

    def _order_of(self, rater: str) -> Any:
        """A number from 0 to 1 for each item, and -1 for those that the rater has answered."""
        if rater not in self._orders:
            order = np.random.default_rng(int(digest(rater), 16)).random(len(self._items))
            order[[self._places[key] for key in self._said.get(rater, ()) if key in self._places]] = -1
            self._orders[rater] = order
        return self._orders[rater]

    def _save(self, rater: str, item: Item, said: Said, **values: Any) -> None:
        if not self._run:
            run = self.lake.next_run()
            self.lake.mark(run, "annotate", {"datasets": [self.dataset]})
            self._run, self._runs = run, {*(self._runs or ()), run_id(run)}
        low, high = choices.SCALES[item.kind]
        row = {"dataset": self.dataset, "pair_id": item.pair_id, "response_id": item.response_id, "rater": rater}
        scale = {"criterion": OVERALL, "scale_low": low, "scale_high": high, "anonymous": False}
        table = FLAGS if said.kind else HUMAN_RATINGS
        self.lake.append(table, self._run, [{**row, **scale, **vars(said), **values, "seq": next(self._seq)}])


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
