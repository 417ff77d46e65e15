"""A judge, or a strategy's judges, called from this process through one runner that stays open."""

import asyncio
import itertools
import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

from judgelake.content import identity
from judgelake.errors import InputError, JudgelakeError
from judgelake.judges import extras, scoring
from judgelake.judges.judge import Judge
from judgelake.judges.protocol import Verdict
from judgelake.judges.template import Subject
from judgelake.lake.current import snapshot
from judgelake.rewards import voting
from judgelake.rewards.function_watch import FunctionWatch
from judgelake.rewards.measured import measured
from judgelake.rewards.recording import Recorder
from judgelake.rewards.source import Grades, JudgeInfo, Rollout, Score
from judgelake.rewards.voting import Votes
from judgelake.runner import sums
from judgelake.runner.items import ORDERS, Item
from judgelake.runner.judgment import Judgment
from judgelake.runner.names import Named
from judgelake.runner.runner import RunOptions, open_runner
from judgelake.system.hashing import coin, digest
from judgelake.wording.notes import warn
from judgelake.workspace import Workspace

# The name under which these calls' spend is counted, unless they are recorded.
DATASET = "(in use)"


class LocalJudge:
    def __init__(
        self,
        workspace: Workspace,
        named: Named,
        task: str | None,
        options: RunOptions,
        record: str | None,
        stack: ExitStack,
    ) -> None:
        self.unusable = 0
        self._recipe = partial(LocalJudge, Workspace(workspace.root), named, task, options, record)
        self._lake, self._task, self._dataset = workspace.lake, task, record or DATASET
        self._strategy, self._judges = named.strategy, named.judges
        called = {each.name: each for judge in named.judges.values() for each in _called_for(judge)}
        # No judge is locked: each process of a training job loads it, and none may hold up the others.
        self._runner = stack.enter_context(open_runner(workspace, (), "serve", options))
        self.background = self._runner.background
        for judge in called.values():
            self._runner.check(judge)
        with snapshot(workspace.lake) as con:
            self._measured = {name: measured(con, judge) for name, judge in called.items()}
            self._runner.register(
                con, [*{**called, **{each.name: each for each in named.judges.values()}}.values()], ()
            )
            self._recorder = Recorder(self._runner, con, record) if record else None
        if self._recorder:
            stack.callback(self._recorder.close)
        self._watches = {name: FunctionWatch(judge.config) for name, judge in called.items()}
        for watch in self._watches.values():
            stack.callback(watch.close)
        self._extras_had = {name: set(each.optional) for name, each in self._measured.items()}
        self._first = named.judges[named.strategy.judges[0]]
        self.info = JudgeInfo(
            name=named.name,
            version=digest(sorted(judge.version for judge in named.judges.values()))[:12],
            gives_scores=named.strategy.kind == "single" and self._first.rubric.mode == "pointwise",
            extras=sorted(set[str]().union(*map(extras.used_by, called.values()))),
            is_recording=bool(record),
        )

    @property
    def spent(self) -> float:
        return sum(tally.spent for tally in list(self._runner.tallies.values()))

    @property
    def reward_range(self) -> tuple[float, float] | None:
        if not self.info.gives_scores:
            return 0, 1
        ranges = {name: scoring.score_range(each.judge, each.seen) for name, each in self._measured.items()}
        return sums.total_range(self._first, ranges) if self._first.members else ranges[self._first.name]

    def recipe(self) -> Any:
        """A copy spends from the same budget, which has a name for that."""
        return self._recipe

    async def drain(self) -> None:
        await self._runner.drain()

    async def scores(self, rollouts: Sequence[Rollout]) -> list[Score]:
        """The mean of the usable samples."""
        rollouts = await self._admitted(rollouts, needs_score=True)
        return await self._mean_scores(self._first, rollouts)

    async def grades(self, rollouts: Sequence[Rollout]) -> list[Grades]:
        if self._first.members:
            return [{"overall": score.value, **score.members} for score in await self.scores(rollouts)]
        rollouts = await self._admitted(rollouts, needs_score=False)
        found = await self._ask(self._first, rollouts, self._samples_of(self._first))
        graded = _of_each(found, lambda judgment: scoring.by_criterion(judgment.readings))
        self._report(self._first, [score is None for own in graded for sample in own for score in sample.values()])
        return list(map(_mean_by_criterion, graded))

    async def verdicts(self, rollouts: Sequence[Rollout]) -> list[Verdict | None]:
        async def poll(name: str, numbers: Sequence[int]) -> list[Votes]:
            judge, asked = self._judges[name], [rollouts[number] for number in numbers]
            return await (self._votes_by_scores if judge.rubric.mode == "pointwise" else self._votes)(judge, asked)

        rollouts = await self._admitted(rollouts, needs_score=True)
        if self._recorder:
            self._recorder.add(self._in_task(self._first, rollouts))
        return await voting.decide(self._strategy, len(rollouts), poll)

    async def _admitted(self, rollouts: Sequence[Rollout], needs_score: bool) -> Sequence[Rollout]:
        """Whatever any of the judges would refuse is refused before the first is called."""
        for name, each in self._measured.items():
            subjects = [rollout.subject for rollout in self._in_task(each.judge, rollouts)]
            extras.check(each.judge, subjects, self._extras_had[name])
            self._extras_had[name] |= {extra for one in subjects for extra in one.extras} & {*self.info.extras}
            for task in {subject.task for subject in subjects} if needs_score else ():
                scoring.check(each.judge, task)
        if images := {sha256: data for rollout in rollouts for sha256, data in rollout.images.items()}:
            await asyncio.to_thread(self._store, images)
        return self._recorder.stamped(rollouts) if self._recorder else rollouts

    def _store(self, images: dict[str, bytes]) -> None:
        try:
            for sha256, data in images.items():
                self._lake.add_image(sha256, data)
        except OSError as error:
            raise JudgelakeError(f"an image cannot be written to the lake: {error}. No call was made.") from None

    def _in_task(self, judge: Judge, rollouts: Sequence[Rollout]) -> list[Rollout]:
        own = self._measured[_called_for(judge)[0].name]
        subjects = (replace(r.subject, task=self._task or r.subject.task or own.usual_task) for r in rollouts)
        return [replace(rollout, subject=subject) for rollout, subject in zip(rollouts, subjects, strict=True)]

    def _samples_of(self, judge: Judge) -> int:
        return self._strategy.samples or self._measured[judge.name].samples

    async def _mean_scores(self, judge: Judge, rollouts: Sequence[Rollout]) -> list[Score]:
        if not judge.members:
            return [Score(_mean(own)) for own in await self._scores(judge, rollouts, self._samples_of(judge))]
        rollouts = self._in_task(judge, rollouts)
        by_member = await asyncio.gather(*(self._mean_scores(member, rollouts) for member in judge.members))
        names = [member.name for member in judge.members]
        parts = []
        for of_rollout in zip(*by_member, strict=True):
            parts.append({name: score.value for name, score in zip(names, of_rollout, strict=True)})
        totals = [sums.total(judge, own) for own in parts]
        if self._recorder:
            self._recorder.add_totals(judge, rollouts, totals)
        return list(map(Score, totals, parts))

    async def _scores(self, judge: Judge, rollouts: Sequence[Rollout], samples: int) -> list[list[float | None]]:
        found = await self._ask(judge, rollouts, samples)
        judgments = list(itertools.chain(*found))
        for judgment in judgments:
            if judgment.value is None and all(reading.status == "ok" for reading in judgment.readings):
                scoring.check_criteria(judge, {reading.criterion for reading in judgment.readings})
        self._note_range(judge, judgments)
        self._report_on(judge, judgments)
        return _of_each(found, lambda judgment: judgment.value)

    def _note_range(self, judge: Judge, judgments: Sequence[Judgment]) -> None:
        seen = self._measured[judge.name].seen
        for reading in (reading for each in judgments for reading in each.readings if reading.status == "ok"):
            score = float(reading.value or 0)
            low, high = seen.get(reading.criterion, (score, score))
            seen[reading.criterion] = min(low, score), max(high, score)

    async def _votes_by_scores(self, judge: Judge, pairs: Sequence[Rollout]) -> list[Votes]:
        sides = [pair.showing(side) for pair in pairs for side in pair.subject.responses]
        if judge.members:
            scores = [[score.value] for score in await self._mean_scores(judge, sides)]
        else:
            scores = await self._scores(judge, sides, self._strategy.samples or 1)
        votes = [list(map(voting.higher, a, b)) for a, b in zip(scores[::2], scores[1::2], strict=True)]
        # Scores have no order, so each comparison stands for both.
        return [each * 2 for each in votes]

    async def _votes(self, judge: Judge, pairs: Sequence[Rollout]) -> list[Votes]:
        found = await self._ask(judge, pairs, self._strategy.samples or 1)
        self._report_on(judge, list(itertools.chain(*found)))
        return _of_each(found, voting.vote_of)

    async def _ask(self, judge: Judge, rollouts: Sequence[Rollout], samples: int) -> list[list[Judgment]]:
        rollouts = self._in_task(judge, rollouts)
        with self._watches[judge.name].first_sample() as first:
            items = [self._item(rollout.subject, range(first, first + samples)) for rollout in rollouts]
            judgments = await self._runner.judge_soon(judge, items)
        if self._recorder:
            self._recorder.add_judgments(judge, rollouts, judgments)
        return judgments

    def _item(self, subject: Subject, samples: range) -> Item:
        # Completions of one prompt share a place, so that one awkward prompt does not pass for a broken judge.
        place = zlib.crc32(subject.prompt.text.encode(errors="replace"))
        if self._strategy.samples is None:
            return Item(self._dataset, subject, place, samples)
        order = ORDERS[coin(identity(subject.prompt), *map(identity, subject.responses))]
        return Item(self._dataset, subject, place, samples, [order])

    def _report_on(self, judge: Judge, judgments: Sequence[Judgment]) -> None:
        unusable = [judgment for judgment in judgments if judgment.value is None]
        said = " ".join(reply.text or "" for reply in unusable[-1].replies) if unusable else ""
        why = f" The last is {unusable[-1].status}: {said[:200]}" if unusable else ""
        self._report(judge, [judgment.value is None for judgment in judgments], why)

    def _report(self, judge: Judge, are_unusable: Sequence[bool], why: str = "") -> None:
        self.unusable += sum(are_unusable)
        if any(are_unusable):
            warn(f"{judge.name}: {sum(are_unusable):,} of {len(are_unusable):,} readings are unusable.{why}")


def _called_for(judge: Judge) -> tuple[Judge, ...]:
    if judge.rubric.mode == "listwise":
        raise InputError(f'"{judge.name}" picks from a list. Load a pairwise or a pointwise judge.')
    return sums.callable_members(judge)


def _mean(scores: Sequence[float | None]) -> float | None:
    usable = [score for score in scores if score is not None]
    return fmean(usable) if usable else None


def _mean_by_criterion(samples: Sequence[Grades]) -> Grades:
    means = {}
    for criterion in dict.fromkeys(name for sample in samples for name in sample):
        means[criterion] = _mean([sample.get(criterion) for sample in samples])
    return means


def _of_each(by_rollout: Sequence[Sequence[Judgment]], read: Callable[[Judgment], Any]) -> list[Any]:
    """What each judgment says, still grouped by rollout."""
    return [list(map(read, judgments)) for judgments in by_rollout]
