"""What `load_judge` returns."""

import asyncio
import inspect
from collections.abc import Callable, Coroutine, Iterable, Mapping
from functools import partial
from types import MethodType
from typing import Any, Self

from judgelake.errors import InputError
from judgelake.ingest import in_memory
from judgelake.judges.protocol import Verdict
from judgelake.serving import rewards
from judgelake.serving.bench import Bench, Given, Grades
from judgelake.serving.origins import Origin, origins_of
from judgelake.serving.ranks import Ranks
from judgelake.serving.rewards import Rewards, Rules
from judgelake.serving.session import Session
from judgelake.wording.notes import warn

Column = Iterable[Any]
Work = Callable[[Bench], Coroutine[Any, Any, Any]]


class LoadedJudge:
    """A prompt or a response is text, chat messages, an image, or a list of texts and images.

    Each method also takes any other column that ingest reads, such as `reference`, `metadata` or `system`. Every call
    is saved in the lake, and a saved one is not paid for again. Where nothing usable came back the result is None, and
    a warning is logged.
    """

    def __init__(self, name: str, session: Session, rules: Rules, may_open_files: bool = True) -> None:
        self.name = name
        self._session, self._rules, self._may_open_files = session, rules, may_open_files

    @property
    def spent(self) -> float:
        """US dollars since it was loaded, less any calls of unknown cost."""
        return self._session.opened.spent if self._session.opened else 0.0

    @property
    def unusable(self) -> int:
        """How many readings have failed, or could not be read, since it was loaded."""
        return self._session.opened.unusable if self._session.opened else 0

    @property
    def reward(self) -> "Reward":
        """A reward function for TRL: a score, or else a win rate among the completions of the same prompt."""
        return Reward(self.name, self)

    @property
    def areward(self) -> "AsyncReward":
        return AsyncReward(self.name, self)

    def compare(
        self,
        prompts: Column,
        responses_a: Column,
        responses_b: Column,
        references: Column | None = None,
        **columns: Any,
    ) -> list[Verdict | None]:
        given = _named(columns, references, prompt=prompts, response_a=responses_a, response_b=responses_b)
        return self._session.wait_for(partial(self._verdicts, given))

    def score(self, prompts: Column, responses: Column, references: Column | None = None, **columns: Any) -> Rewards:
        given = _named(columns, references, prompt=prompts, response=responses)
        return self._session.wait_for(partial(self._scores, given))

    def grade(
        self, prompts: Column, responses: Column, references: Column | None = None, **columns: Any
    ) -> list[Grades]:
        """For each response, its score on each criterion."""
        given = _named(columns, references, prompt=prompts, response=responses)
        return self._session.wait_for(partial(self._grades, given))

    async def acompare(
        self,
        prompts: Column,
        responses_a: Column,
        responses_b: Column,
        references: Column | None = None,
        **columns: Any,
    ) -> list[Verdict | None]:
        given = _named(columns, references, prompt=prompts, response_a=responses_a, response_b=responses_b)
        return await self._session.awaitable(partial(self._verdicts, given))

    async def ascore(
        self, prompts: Column, responses: Column, references: Column | None = None, **columns: Any
    ) -> Rewards:
        given = _named(columns, references, prompt=prompts, response=responses)
        return await self._session.awaitable(partial(self._scores, given))

    async def agrade(
        self, prompts: Column, responses: Column, references: Column | None = None, **columns: Any
    ) -> list[Grades]:
        given = _named(columns, references, prompt=prompts, response=responses)
        return await self._session.awaitable(partial(self._grades, given))

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"LoadedJudge({self.name!r})"

    async def _items(self, bench: Bench, layout: str, columns: Mapping[str, Any], *also: str) -> list[Given]:
        extras = {*bench.profile.extras, *also}
        rows = await asyncio.to_thread(in_memory.read, layout, columns, extras, self._may_open_files)
        origins = origins_of(columns, len(rows)) if bench.profile.is_recording else [Origin()] * len(rows)
        return list(map(Given.of, rows, origins))

    async def _verdicts(self, columns: Mapping[str, Any], bench: Bench) -> list[Verdict | None]:
        return await bench.verdicts(await self._items(bench, "pairs", columns))

    async def _scores(self, columns: Mapping[str, Any], bench: Bench) -> Rewards:
        return await _scoring(bench).scores(await self._items(bench, "responses", columns))

    async def _grades(self, columns: Mapping[str, Any], bench: Bench) -> list[Grades]:
        return await _scoring(bench).grades(await self._items(bench, "responses", columns))

    def _rewarding(self, prompts: Column, completions: Column, columns: Mapping[str, Any]) -> Work:
        """Ranks are joined on the caller's thread, where they all come in the same order."""
        given = _named(columns, columns.get("references"), prompt=prompts, response=completions)
        rules, session = self._rules, self._session
        is_shared = rules.across_ranks and not session.is_forked and rules.need_groups(session.bench)
        if is_shared:
            session.ranks.join()
        ranks = session.ranks if is_shared and session.ranks.count > 1 else Ranks()

        async def work(bench: Bench) -> Rewards:
            async with ranks.turn:
                return await rewards.in_groups(bench, ranks, self._items(bench, "completions", given), rules)

        return work

    async def reward_alone(self, prompts: Column, completions: Column, **columns: Any) -> list[tuple[float, bool]]:
        """For trainers that show no group and take no None: each reward, and whether it stands in for a failure."""
        given = _named(columns, None, prompt=prompts, response=completions)

        async def work(bench: Bench) -> list[tuple[float, bool]]:
            to_meet = () if bench.profile.gives_scores else ("reference",)
            found = await rewards.one_by_one(bench, await self._items(bench, "completions", given, *to_meet))
            rule = self._rules.on_failure
            if rule in ("none", "group_mean"):
                rule = bench.profile.lowest or 0.0
                if None in found:
                    warn(f"{self.name}: a failure needs a number here, and earns {rule:g}. See on_failure.")
            filled = rewards.settled(bench, found, (), rule)
            return [(float(reward or 0), own is None) for reward, own in zip(filled, found, strict=True)]

        return await self._session.awaitable(work)


class Reward:
    """Trainers log a reward function under its `__name__`."""

    def __init__(self, name: str, judge: LoadedJudge) -> None:
        self.__name__, self._judge = name, judge

    def __call__(self, prompts: Column, completions: Column, **columns: Any) -> Rewards:
        return self._judge._session.wait_for(self._judge._rewarding(prompts, completions, columns))


class AsyncReward:
    def __init__(self, name: str, judge: LoadedJudge) -> None:
        self.__name__, self._judge = name, judge

    async def __call__(self, prompts: Column, completions: Column, **columns: Any) -> Rewards:
        found: Rewards = await self._judge._session.awaitable(self._judge._rewarding(prompts, completions, columns))
        return found

    # With these `inspect.iscoroutinefunction` knows it for one, which is how older trainers tell.
    __code__, __defaults__, __kwdefaults__ = __call__.__code__, None, None
    __signature__ = inspect.signature(MethodType(__call__, object()))


def _named(columns: Mapping[str, Any], references: Column | None, **main: Column) -> dict[str, Any]:
    if references is not None and columns.get("reference") is not None:
        raise InputError('give "references" or "reference", not both.')
    if missing := [name for name, values in main.items() if values is None]:
        raise InputError(f"the {missing[0]} of each item is missing. Give a list of them.")
    return {**columns, **({} if references is None else {"reference": references}), **main}


def _scoring(bench: Bench) -> Bench:
    if not bench.profile.gives_scores:
        raise InputError(f'"{bench.profile.name}" compares responses, and gives no scores. Use compare or reward.')
    return bench
