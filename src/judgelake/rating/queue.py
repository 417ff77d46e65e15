"""What each rater sees next, and saving what they say.

The lake is the only state. It is read again only when another command has written to it, so a rating takes the same
time however many there are.
"""

import itertools
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from judgelake.errors import JudgelakeError
from judgelake.lake import saved_settings
from judgelake.lake.current import snapshot
from judgelake.lake.schema import FLAGS, HUMAN_RATINGS, Table
from judgelake.lake.store import Lake, run_id
from judgelake.rating.choices import Choice, Question
from judgelake.rating.items import PAIR, PASS_FAIL, REASONING, Asked, Item, Record, Said, Subject, items_of, records_of
from judgelake.replies.reading import OVERALL
from judgelake.settings import Labels
from judgelake.system.hashing import coin, digest

_SKIPPED, _AFTER_THE_DRAW = 10**3, 10**9


class Refused(JudgelakeError):
    """Trying again would not help. The message is for the rater."""


@dataclass(frozen=True)
class Progress:
    """`drawn_left` counts the drawn items that want this rater, and `drawn_lacking` those that want anyone."""

    done: int
    remaining: int
    upcoming: list[Item]
    # The rater's latest mark, skip or flag, as `undo` takes it.
    last: str | None
    # Those of the items that the page holds which still want this rater.
    still_open: list[str]
    drawn: int
    drawn_left: int
    drawn_lacking: int


class Queue:
    """`criteria` are what is asked of a single response. With `grades_only`, nothing else is asked."""

    def __init__(self, lake: Lake, dataset: str, grades_only: bool = False, criteria: Sequence[Question] = ()) -> None:
        self.lake, self.dataset = lake, dataset
        self._grades_only = grades_only
        self._questions = {
            PAIR: [Question(PAIR)],
            REASONING: [Question(REASONING)],
            PASS_FAIL: [*criteria] or [Question()],
        }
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
            self._items, self._records = items_of(con, self.dataset, self._grades_only), records_of(con, self.dataset)
        self._places = {item.key: place for place, item in enumerate(self._items)}
        self._is_drawn = np.array([item.is_drawn for item in self._items], bool)
        self._lacking = np.array([self._raters_lacking(item) for item in self._items], int)
        self._orders: dict[str, Any] = {}
        self._by_subject: dict[Subject, list[Item]] = {}
        for item in self._items:
            self._by_subject.setdefault(item.subject, []).append(item)
        # What is said from now on must outrank what the other command wrote, and so needs a later run.
        self._runs, self._run = runs, 0

    def questions(self, item: Item) -> list[Question]:
        asked = self._questions[item.kind]
        if not item.checklist or (self._grades_only and asked[0].criterion != OVERALL):
            return asked
        criterion = asked[0].criterion if len(asked) == 1 else OVERALL
        of_the_list = [Question(criterion=criterion, text=text, step=n) for n, text in enumerate(item.checklist, 1)]
        return [*of_the_list, *(each for each in asked if each.criterion != criterion)]

    def wording(self, item: Item) -> str:
        """Changes with what is asked about an item."""
        return digest([[each.criterion, each.text, each.scale] for each in self.questions(item)])

    def choices_made(self, rater: str, item: Item) -> list[Choice | None]:
        asked = zip(self.questions(item), self._said(rater, item), strict=True)
        return [question.choice_in(said, self.is_swapped(rater, item)) for question, said in asked]

    def name_for(self, typed: str) -> str:
        """A name that is in the lake stays as it is, and other spellings of it come to it."""
        name = unicodedata.normalize("NFC", typed).strip()
        alike = (known for known in sorted(self._records) if _folded(known) == _folded(name))
        return name if name in self._records else next(alike, name)

    def progress(
        self, rater: str, count: int = 2, besides: Collection[str] = (), past_the_draw: bool = True
    ) -> Progress:
        """The draw comes first, then what is nearest to a label. What the rater skipped comes after either."""
        order = self._order_of(rater)
        is_open = (self._lacking > 0) & (order >= 0)
        drawn = [
            int(each.sum()) for each in (self._is_drawn, is_open & self._is_drawn, (self._lacking > 0) & self._is_drawn)
        ]
        if drawn[0] and not past_the_draw:
            is_open &= self._is_drawn
        priority = np.where(is_open, order + self._lacking * (order < 1) + ~self._is_drawn * _AFTER_THE_DRAW, np.inf)
        still_open = [key for key in besides if key in self._places and is_open[self._places[key]]]
        priority[[self._places[key] for key in still_open]] = np.inf
        upcoming: list[Item] = []
        while len(upcoming) < count and np.isfinite(priority).any():
            upcoming.append(self._items[place := priority.argmin()])
            priority[place] = np.inf
        done = int((order < 0).sum())
        return Progress(done, int(is_open.sum()), upcoming, self._last(rater), still_open, *drawn)

    def _last(self, rater: str) -> str | None:
        record = self._records.get(rater, Record())
        for subject in reversed(record.turns):
            for item in self._by_subject.get(subject, ()):
                if self._passed(rater, item):
                    return item.key
                answered = zip(self.questions(item), self._said(rater, item), strict=True)
                numbers = {each.asked: n for n, (each, said) in enumerate(answered) if each.is_answered_by(said)}
                for asked in reversed(record.said.get(subject, {})):
                    if asked in numbers:
                        return f"{item.key} {numbers[asked]}"
        return None

    def is_swapped(self, rater: str, item: Item) -> bool:
        """Whether this rater sees response B first. It is the same for every spelling, and after a restart."""
        return item.kind == PAIR and coin(self.dataset, _folded(rater), item.pair_id)

    def has_skipped(self, rater: str, item: Item) -> bool:
        return self._passed(rater, item) == "skip"

    def rate(
        self, rater: str, key: str, shown: str, names: str | Sequence[str], note: str = "", wording: str | None = None
    ) -> bool:
        """`names` has a choice for each question, or is `skip` or `flag`. Returns whether that is news."""
        item, names = self._item(key), [names] if isinstance(names, str) else list(names)
        if item.shown != shown:
            raise Refused("That was not saved: its content was replaced while it was on your screen.")
        if wording not in (None, self.wording(item)):
            raise Refused("That was not saved: the question changed while it was on your screen.")
        is_passing, questions = names in (["skip"], ["flag"]), self.questions(item)
        if not is_passing and not _answers(questions, names):
            raise Refused("That was not saved: it is no answer to this question.")
        if self._has_answered(rater, item):
            if is_passing or self._with(rater, item, names) != self._said(rater, item):
                raise Refused("That was not saved: you have answered this one already, in another tab. That stands.")
            return False
        if names == ["flag"] == [self._passed(rater, item)]:
            return False
        self._order_of(rater)
        if not is_passing:
            self._save(rater, item, dict(enumerate(names)))
        self._pass(rater, item, names[0] if is_passing else None, note)
        self._records[rater].touch(item.subject)
        self._note(rater, item)
        return True

    def undo(self, rater: str, last: str) -> tuple[Item, str]:
        """Take back what `Progress.last` names. Returns its item, and what was taken back, in words."""
        key, _, number = last.partition(" ")
        item = self._item(key)
        self._order_of(rater)
        if number.isdigit() and int(number) < len(self.questions(item)):
            question, choice = self.questions(item)[int(number)], self.choices_made(rater, item)[int(number)]
            about = question.text or question.criterion
            taken = f"“{choice.label}”" if choice else "your mark"
            if len(self.questions(item)) > 1:
                taken += f" on “{about}”"
            self._save(rater, item, {int(number): None})
        else:
            taken = f"your {self._passed(rater, item) or 'skip'}"
            self._pass(rater, item, None)
        self._note(rater, item)
        return item, taken

    def _item(self, key: str) -> Item:
        if key not in self._places:
            raise Refused("That was not saved: the item has been given a label, or taken out of the data.")
        return self._items[self._places[key]]

    def _said(self, rater: str, item: Item) -> list[Said | None]:
        own = self._records[rater].said.get(item.subject, {}) if rater in self._records else {}
        return [own.get(question.asked) for question in self.questions(item)]

    def _with(self, rater: str, item: Item, names: Sequence[str | None]) -> list[Said]:
        asked = zip(self.questions(item), self._said(rater, item), names, strict=True)
        return [question.with_answer(said, name, self.is_swapped(rater, item)) for question, said, name in asked]

    def _has_answered(self, rater: str, item: Item) -> bool:
        return all(map(Question.is_answered_by, self.questions(item), self._said(rater, item)))

    def _passed(self, rater: str, item: Item) -> str | None:
        """A flag lapses once the item has been repaired."""
        kind, run = self._records[rater].passed.get(item.subject, (None, 0)) if rater in self._records else (None, 0)
        return kind if run > item.changed else None

    def _raters_lacking(self, item: Item) -> int:
        """On the criterion that lacks most."""
        said = [self._said(rater, item) for rater, record in self._records.items() if item.subject in record.said]
        given = []
        for number, question in enumerate(self.questions(item)):
            has_given_label = item.is_marked and question.asked == (OVERALL, None)
            given.append(sum(question.is_answered_by(own[number]) for own in said) + has_given_label)
        return item.is_wanted * (self.rules.response_raters if item.kind == PASS_FAIL else self.rules.min_raters) - min(
            given
        )

    def _order_of(self, rater: str) -> Any:
        """A number from 0 to 1 for each item, a large one for those skipped, and -1 for those answered or flagged."""
        if rater not in self._orders:
            self._orders[rater] = np.random.default_rng(int(digest(_folded(rater)), 16)).random(len(self._items))
            for subject in self._records.get(rater, Record()).turns:
                for item in self._by_subject.get(subject, ()):
                    if self._has_answered(rater, item) or self._passed(rater, item):
                        self._note(rater, item)
        return self._orders[rater]

    def _note(self, rater: str, item: Item) -> None:
        place, passed, has_answered = self._places[item.key], self._passed(rater, item), self._has_answered(rater, item)
        self._lacking[place] = self._raters_lacking(item)
        if has_answered or passed == "flag":
            self._orders[rater][place] = -1
        else:
            self._orders[rater][place] = _SKIPPED + next(self._seq) if passed else 0

    def _save(self, rater: str, item: Item, names: Mapping[int, str | None]) -> None:
        """`names` has a choice for some of the questions, by their numbers. None takes an answer back."""
        questions, before, rows = self.questions(item), self._said(rater, item), []
        changed: dict[Asked, Said] = {}
        for number, name in names.items():
            question = questions[number]
            said = question.with_answer(before[number], name, self.is_swapped(rater, item))
            if said != (before[number] or Said()):
                about = {"criterion": question.criterion, "step": question.step, "anonymous": False}
                rows.append({**about, "retracted": said == Said(), **vars(said)})
                changed[question.asked] = said
        self._append(HUMAN_RATINGS, rater, item, rows)
        for asked, said in changed.items():
            self._records.setdefault(rater, Record()).say(item.subject, asked, said)

    def _pass(self, rater: str, item: Item, kind: str | None, note: str = "") -> None:
        """With None, an earlier skip or flag is taken back."""
        if kind:
            self._append(FLAGS, rater, item, [{"kind": kind, "note": note or None}])
            self._records.setdefault(rater, Record()).passed[item.subject] = kind, self._run
        elif rater in self._records and item.subject in self._records[rater].passed:
            self._append(FLAGS, rater, item, [{"retracted": True}])
            del self._records[rater].passed[item.subject]

    def _append(self, table: Table, rater: str, item: Item, rows: list[dict[str, Any]]) -> None:
        if not self._run:
            run = self.lake.next_run()
            self.lake.mark(run, "annotate", {"datasets": [self.dataset]})
            self._run, self._runs = run, {*(self._runs or ()), run_id(run)}
        about = {"dataset": self.dataset, "pair_id": item.pair_id, "response_id": item.response_id, "rater": rater}
        self.lake.append(table, self._run, [{**about, **row, "seq": next(self._seq)} for row in rows])


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _answers(questions: Sequence[Question], names: Sequence[str]) -> bool:
    """Whether there is one of its own choices for each question."""
    if len(names) != len(questions):
        return False
    for question, name in zip(questions, names, strict=True):
        if all(choice.name != name for choice in question.choices):
            return False
    return True
