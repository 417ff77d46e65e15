"""What `load_judge` returns."""

import asyncio
import inspect
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from types import MethodType
from typing import Any, Self

from judgelake.errors import InputError
from judgelake.ingest import in_memory
from judgelake.judges.protocol import Verdict
from judgelake.rewards import earnings
from judgelake.rewards.earnings import Earning, RewardRules
from judgelake.rewards.handle import SourceHandle
from judgelake.rewards.origins import Origin, origins_of
from judgelake.rewards.ranks import Ranks
from judgelake.rewards.source import Grades, JudgeSource, Rollout, Score

Column = Iterable[Any]
Rewards = list[float | None]
Work = Callable[[JudgeSource], Coroutine[Any, Any, Any]]


class LoadedJudge:
    """A measured judge, ready to be used. A prompt or a response is text, chat messages, an image, or a list of those.

    Each method also takes any other column that ingest reads, such as `reference`, `metadata` or `system`. Every call
    is saved in the lake, and a saved one is not paid for again.
    """

    def __init__(self, name: str, handle: SourceHandle, rules: RewardRules, image_root: Path | None) -> None:
        self.name = name
        # Without an `image_root`, no file is opened.
        self._handle, self._rules, self._image_root = handle, rules, image_root

    @property
    def spent(self) -> float:
        """The US dollars spent since it was loaded, less any calls of unknown cost."""
        return self._handle.opened.spent if self._handle.opened else 0.0

    @property
    def unusable(self) -> int:
        """How many readings have failed, or could not be read, since it was loaded."""
        return self._handle.opened.unusable if self._handle.opened else 0

    @property
    def reward(self) -> "Reward":
        """A reward function for TRL. It gives a score, or else a win rate among the completions of the same prompt."""
        return Reward(self.name, self)

    @property
    def areward(self) -> "AsyncReward":
        """`reward`, as a coroutine function."""
        return AsyncReward(self.name, self)

    def compare(
        self, prompts: Column, responses_a: Column, responses_b: Column, **columns: Any
    ) -> list[Verdict | None]:
        """Give a verdict for each pair, or None where nothing usable came back."""
        given = _named(columns, prompt=prompts, response_a=responses_a, response_b=responses_b)
        return self._handle.wait_for(partial(self._verdicts, given))

    def score(self, prompts: Column, responses: Column, **columns: Any) -> Rewards:
        """Give a score for each response, or None where nothing usable came back. It needs a pointwise judge."""
        given = _named(columns, prompt=prompts, response=responses)
        return [score.value for score in self._handle.wait_for(partial(self._scores, given))]

    def grade(self, prompts: Column, responses: Column, **columns: Any) -> list[Grades]:
        """Give each response's score on each criterion or, for a weighted sum, from each member."""
        given = _named(columns, prompt=prompts, response=responses)
        return self._handle.wait_for(partial(self._grades, given))

    async def acompare(
        self, prompts: Column, responses_a: Column, responses_b: Column, **columns: Any
    ) -> list[Verdict | None]:
        """`compare`, as a coroutine."""
        given = _named(columns, prompt=prompts, response_a=responses_a, response_b=responses_b)
        return await self._handle.awaitable(partial(self._verdicts, given))

    async def ascore(self, prompts: Column, responses: Column, **columns: Any) -> Rewards:
        """`score`, as a coroutine."""
        return [score.value for score in await scores_of(self, prompts, responses, columns)]

    async def agrade(self, prompts: Column, responses: Column, **columns: Any) -> list[Grades]:
        """`grade`, as a coroutine."""
        given = _named(columns, prompt=prompts, response=responses)
        return await self._handle.awaitable(partial(self._grades, given))

    def close(self) -> None:
        """Save what is still in flight, and end the judge. A `with` block does this too."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"LoadedJudge({self.name!r})"

    async def _rollouts(
        self, source: JudgeSource, layout: str, columns: Mapping[str, Any], *also: str
    ) -> list[Rollout]:
        extras = {*source.info.extras, *also}
        rows = await asyncio.to_thread(in_memory.read, layout, columns, extras, self._image_root)
        origins = origins_of(columns, len(rows)) if source.info.is_recording else [Origin()] * len(rows)
        return list(map(Rollout.of, rows, origins))

    async def _verdicts(self, columns: Mapping[str, Any], source: JudgeSource) -> list[Verdict | None]:
        return await source.verdicts(await self._rollouts(source, "pairs", columns))

    async def _scores(self, columns: Mapping[str, Any], source: JudgeSource) -> list[Score]:
        return await _scoring(source).scores(await self._rollouts(source, "responses", columns))

    async def _grades(self, columns: Mapping[str, Any], source: JudgeSource) -> list[Grades]:
        return await _scoring(source).grades(await self._rollouts(source, "responses", columns))

    def _earning(self, prompts: Column, completions: Column, columns: Mapping[str, Any], rules: RewardRules) -> Work:
        """Ranks are joined on the caller's thread, where they all come in the same order."""
        given, handle = _named(columns, prompt=prompts, response=completions), self._handle
        is_shared = rules.across_ranks and not handle.is_forked and rules.need_groups(handle.source)
        if is_shared:
            handle.ranks.join()
        ranks = handle.ranks if is_shared and handle.ranks.count > 1 else Ranks()

        async def work(source: JudgeSource) -> list[Earning]:
            async with ranks.turn:
                return await earnings.in_groups(source, ranks, self._rollouts(source, "completions", given), rules)

        return work


async def scores_of(judge: LoadedJudge, prompts: Column, responses: Column, columns: Mapping[str, Any]) -> list[Score]:
    return await judge._handle.awaitable(partial(judge._scores, _named(columns, prompt=prompts, response=responses)))


async def earned_together(
    judge: LoadedJudge, prompts: Column, completions: Column, columns: Mapping[str, Any], needs_numbers: bool = False
) -> list[Earning]:
    rules = _with_numbers(judge._rules) if needs_numbers else judge._rules
    found: list[Earning] = await judge._handle.awaitable(judge._earning(prompts, completions, columns, rules))
    return found


async def earned_alone(
    judge: LoadedJudge, prompts: Column, completions: Column, columns: Mapping[str, Any]
) -> list[Earning]:
    """For trainers that show no group and take no None."""
    given = _named(columns, prompt=prompts, response=completions)

    async def work(source: JudgeSource) -> list[Earning]:
        to_meet = () if source.info.gives_scores else ("reference",)
        rollouts = await judge._rollouts(source, "completions", given, *to_meet)
        return await earnings.one_by_one(source, rollouts, _with_numbers(judge._rules).on_failure)

    return await judge._handle.awaitable(work)


def _with_numbers(rules: RewardRules) -> RewardRules:
    return replace(rules, on_failure="least") if rules.on_failure == "none" else rules


class Reward:
    """Trainers log a reward function under its `__name__`."""

    def __init__(self, name: str, judge: LoadedJudge) -> None:
        self.__name__, self._judge = name, judge

    def __call__(self, prompts: Column, completions: Column, **columns: Any) -> Rewards:
        judge = self._judge
        found = judge._handle.wait_for(judge._earning(prompts, completions, columns, judge._rules))
        return _logged(self.__name__, found, columns.get("log_metric"))


class AsyncReward:
    def __init__(self, name: str, judge: LoadedJudge) -> None:
        self.__name__, self._judge = name, judge

    async def __call__(self, prompts: Column, completions: Column, **columns: Any) -> Rewards:
        found = await earned_together(self._judge, prompts, completions, columns)
        return _logged(self.__name__, found, columns.get("log_metric"))

    # With these `inspect.iscoroutinefunction` knows it for one, which is how older trainers tell.
    __code__, __defaults__, __kwdefaults__ = __call__.__code__, None, None
    __signature__ = inspect.signature(MethodType(__call__, object()))


def _logged(name: str, found: Sequence[Earning], log_metric: Any) -> Rewards:
    """The rewards. The mean score of each member of a weighted sum goes to TRL's log."""
    for member in found[0].members if found and callable(log_metric) else ():
        scores = [score for each in found if (score := each.members[member]) is not None]
        log_metric(f"rewards/{name}/{member}", fmean(scores) if scores else float("nan"))
    return [each.reward for each in found]


def _named(columns: Mapping[str, Any], **main: Column) -> dict[str, Any]:
    if "references" in columns:
        raise InputError('there is no column "references". Give "reference".')
    if missing := [name for name, values in main.items() if values is None]:
        raise InputError(f"the {missing[0]} of each item is missing. Give a list of them.")
    return {**columns, **main}


def _scoring(source: JudgeSource) -> JudgeSource:
    if not source.info.gives_scores:
        raise InputError(f'"{source.info.name}" compares responses, and gives no scores. Use compare or reward.')
    return source
