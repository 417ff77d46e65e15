"""The judges behind a strategy, with one run of calls that stays open for as long as they are in use."""

import asyncio
import itertools
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from judgelake.calls import run as runs
from judgelake.calls.asking import Opinion
from judgelake.calls.desk import Desk
from judgelake.calls.items import ORDERS, Item
from judgelake.content import identity
from judgelake.errors import JudgelakeError
from judgelake.judges import extras, scoring
from judgelake.judges.protocol import Verdict
from judgelake.judges.template import Subject
from judgelake.lake.current import snapshot
from judgelake.serving.bench import Given, Grades, Profile
from judgelake.serving.loading import Lineup
from judgelake.serving.recording import Recorder
from judgelake.serving.strategy import Scored, Votes, side_of
from judgelake.serving.vigil import Vigil
from judgelake.system.hashing import coin
from judgelake.wording.notes import warn
from judgelake.workspace import Workspace

# The name under which these calls' spend is counted.
DATASET = "(in use)"
_TURNED = {"A": "B", "B": "A", "tie": "tie"}


class Panel:
    def __init__(
        self,
        workspace: Workspace,
        lineup: Lineup,
        task: str | None,
        terms: runs.Terms,
        record: str | None,
        stack: ExitStack,
    ) -> None:
        self.unusable = 0
        self._workspace, self._lineup, self._task, self._terms = workspace, lineup, task, terms
        self._strategy, self._members = lineup.strategy, lineup.members
        self._places = itertools.count()
        self._had = {name: set(member.optional) for name, member in self._members.items()}
        judges = {name: member.judge for name, member in self._members.items()}
        # Each process of a training job loads the judge, and none may hold up the others.
        started = runs.started(workspace, (), "serve", replace(terms, tests_first=False), alone=False)
        self._run = stack.enter_context(started)
        for judge in judges.values():
            self._run.check(judge)
        with snapshot(workspace.lake) as con:
            recorded = con.execute("select judge, judge_version from lake.judges").fetchall()
            new = [judge for judge in judges.values() if record or (judge.name, judge.version) not in recorded]
            self._run.register(con, new, [record] if record else ())
            self._record, self._recorder = record, Recorder(self._run, con, record) if record else None
        if self._recorder:
            stack.callback(self._recorder.close)
        self.background = self._run.background
        self._desks = {name: Desk(self._run, judge, self._run.saved_calls(judge)) for name, judge in judges.items()}
        self._vigils = {name: Vigil(judge.config) for name, judge in judges.items()}
        for vigil in self._vigils.values():
            stack.callback(vigil.close)
        first = judges[self._strategy.judges[0]]
        gives_scores = self._strategy.kind == "single" and first.rubric.mode == "pointwise"
        used = sorted(set[str]().union(*map(extras.used_by, judges.values())))
        lowest = scoring.lowest(first) if gives_scores else 0.0
        self.profile = Profile(lineup.name, gives_scores, used, lowest, bool(record))

    @property
    def spent(self) -> float:
        return sum(tally.spent for tally in list(self._run.tallies.values()))

    def recipe(self) -> Any:
        """A copy may spend what is left of the budget."""
        limit = self._terms.max_cost
        terms = replace(self._terms, max_cost=limit and max(limit - self.spent, 0))
        return partial(Panel, Workspace(self._workspace.root), self._lineup, self._task, terms, self._record)

    async def drain(self) -> None:
        await asyncio.gather(*(desk.drain() for desk in self._desks.values()))

    async def scores(self, items: Sequence[Given]) -> list[float | None]:
        """The mean of the usable samples."""
        items = await self._admitted(items, needs_score=True)
        return [_mean(each) for each in await self._scores(self._strategy.judges[0], items)]

    async def grades(self, items: Sequence[Given]) -> list[Grades]:
        items = await self._admitted(items, needs_score=False)
        name = self._strategy.judges[0]
        graded = [[scoring.by_criterion(o.readings) for o in own] for own in await self._ask(name, items)]
        self._report(name, [score is None for own in graded for sample in own for score in sample.values()], None)
        return [{key: _mean([each.get(key) for each in own]) for sample in own for key in sample} for own in graded]

    async def verdicts(self, items: Sequence[Given]) -> list[Verdict | None]:
        async def poll(name: str, numbers: Sequence[int]) -> list[Votes]:
            is_pointwise = self._members[name].judge.rubric.mode == "pointwise"
            return await (self._votes_by_scores if is_pointwise else self._votes)(name, [items[n] for n in numbers])

        items = await self._admitted(items, needs_score=True)
        if self._recorder:
            self._recorder.add(None, [self._in_task(self._strategy.judges[0], item) for item in items])
        return await self._strategy.decide(len(items), poll)

    async def _admitted(self, items: Sequence[Given], needs_score: bool) -> Sequence[Given]:
        """Whatever any of the judges would refuse is refused before the first is called."""
        for name, member in self._members.items():
            subjects = [self._subject(name, item) for item in items]
            extras.check(member.judge, subjects, self._had[name])
            self._had[name] |= {extra for subject in subjects for extra in subject.extras} & {*self.profile.extras}
            for task in {subject.task for subject in subjects} if needs_score else ():
                scoring.check(member.judge, task)
        if images := {sha256: data for item in items for sha256, data in item.images.items()}:
            await asyncio.to_thread(self._store, images)
        return self._recorder.stamped(items) if self._recorder else items

    def _store(self, images: dict[str, bytes]) -> None:
        try:
            for sha256, data in images.items():
                self._workspace.lake.add_image(sha256, data)
        except OSError as error:
            raise JudgelakeError(f"an image cannot be written to the lake: {error}. No call was made.") from None

    def _subject(self, name: str, item: Given) -> Subject:
        return replace(item.subject, task=self._task or item.subject.task or self._members[name].usual_task)

    def _in_task(self, name: str, item: Given) -> Given:
        return Given(self._subject(name, item), item.images, item.origin, item.copy)

    async def _scores(self, name: str, items: Sequence[Given]) -> list[list[float | None]]:
        found = await self._ask(name, items)
        opinions = list(itertools.chain(*found))
        for opinion in opinions:
            if opinion.value is None and all(reading.status == "ok" for reading in opinion.readings):
                scoring.check_criteria(self._members[name].judge, {each.criterion for each in opinion.readings})
        self._report_on(name, opinions)
        return [[opinion.value for opinion in own] for own in found]

    async def _votes_by_scores(self, name: str, items: Sequence[Given]) -> list[Votes]:
        scores = await self._scores(name, [item.showing(side) for item in items for side in item.subject.responses])
        votes = [list(map(_higher, a, b)) for a, b in zip(scores[::2], scores[1::2], strict=True)]
        # Scores have no order, so each comparison stands for both.
        return [each * 2 for each in votes]

    async def _votes(self, name: str, items: Sequence[Given]) -> list[Votes]:
        found = await self._ask(name, items)
        self._report_on(name, list(itertools.chain(*found)))
        return [[_vote(opinion) for opinion in own] for own in found]

    async def _ask(self, name: str, items: Sequence[Given]) -> list[list[Opinion]]:
        with self._vigils[name].first_sample() as first:
            samples = range(first, first + (self._strategy.samples or 1))
            items, dataset = [self._in_task(name, item) for item in items], self._record or DATASET
            asked = [Item(dataset, i.subject, next(self._places), samples, self._orders(i.subject)) for i in items]
            opinions = await self._desks[name].opinions(asked)
        if self._recorder:
            self._recorder.add(self._members[name].judge, items, opinions)
        return opinions

    def _orders(self, subject: Subject) -> Sequence[str]:
        if self._strategy.samples is None:
            return ORDERS
        return [ORDERS[coin(identity(subject.prompt), *map(identity, subject.responses))]]

    def _report_on(self, name: str, opinions: Sequence[Opinion]) -> None:
        last = next((opinion for opinion in reversed(opinions) if opinion.value is None), None)
        self._report(name, [opinion.value is None for opinion in opinions], last)

    def _report(self, name: str, are_unusable: Sequence[bool], last: Opinion | None) -> None:
        self.unusable += sum(are_unusable)
        if any(are_unusable):
            why = (
                f" The last is {last.status}: {' '.join(call.text or '' for call in last.replies)[:200]}"
                if last
                else ""
            )
            warn(f"{name}: {sum(are_unusable):,} of {len(are_unusable):,} readings are unusable.{why}")


def _mean(scores: Sequence[float | None]) -> float | None:
    usable = [score for score in scores if score is not None]
    return sum(usable) / len(usable) if usable else None


def _higher(a: float | None, b: float | None) -> Verdict | None:
    return None if a is None or b is None else Scored(side_of(a - b), gap=a - b)


def _vote(opinion: Opinion) -> Verdict | None:
    if opinion.value is None:
        return None
    is_swapped = opinion.order == "reverse"
    choice: Any = _TURNED[opinion.value] if is_swapped else opinion.value
    reasoning = opinion.replies[0].text
    if is_swapped:
        reasoning = f'(B was shown first, so "A" below is response B.)\n{reasoning}'
    return Verdict(choice, opinion.readings[0].confidence, reasoning)
