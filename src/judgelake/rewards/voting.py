"""The ways to combine judges' votes. Each does what warehouse/replay.py measures."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from judgelake.judges.protocol import Verdict
from judgelake.runner.judgment import Judgment
from judgelake.runner.strategies import Strategy
from judgelake.wording.strategies import Juror

# What each of a judge's calls said of one pair, with the sides as the caller gave them.
Votes = Sequence[Verdict | None]
# Asks one judge about the pairs with these numbers.
Poll = Callable[[str, Sequence[int]], Awaitable[list[Votes]]]
_TURNED = {"A": "B", "B": "A", "tie": "tie"}


@dataclass(frozen=True)
class Scored(Verdict):
    """A pointwise judge's vote, with A's score less B's."""

    gap: float = 0


async def decide(strategy: Strategy, pairs: int, poll: Poll) -> list[Verdict | None]:
    everything = range(pairs)
    if strategy.kind == "jury":
        ballots = zip(*await asyncio.gather(*(poll(judge, everything) for judge in strategy.judges)), strict=True)
        if strategy.jurors:
            return [weighed(strategy.jurors, ballot) for ballot in ballots]
        return [majority([majority(votes) for votes in ballot]) for ballot in ballots]
    votes = await poll(strategy.judges[0], everything)
    if strategy.kind == "cascade":
        doubtful = [number for number in everything if abs(_lead(votes[number])) < 2]
        for number, second_opinion in zip(doubtful, await poll(strategy.judges[1], doubtful), strict=True):
            votes[number] = second_opinion
    return [majority(each) for each in votes]


def vote_of(judgment: Judgment) -> Verdict | None:
    if judgment.value is None:
        return None
    choice: Any = judgment.value
    reasoning = judgment.replies[0].text
    if judgment.order == "reverse":
        choice, reasoning = _TURNED[choice], f'(B was shown first, so "A" below is response B.)\n{reasoning}'
    return Verdict(choice, judgment.readings[0].confidence, reasoning)


def higher(a: float | None, b: float | None) -> Verdict | None:
    return None if a is None or b is None else Scored(side_of(a - b), gap=a - b)


def _lead(votes: Votes) -> int:
    return sum({"A": 1, "B": -1, "tie": 0}[vote.choice] for vote in votes if vote)


def weighed(jurors: Sequence[Juror], ballot: Sequence[Votes]) -> Verdict | None:
    """As stats/jury.py defines it. The confidence is the fitted chance that the verdict is right."""
    if not any(map(any, ballot)):
        return None
    total = 0.0
    for juror, votes in zip(jurors, ballot, strict=True):
        first = votes[0]
        is_scaled = isinstance(first, Scored) and not math.isnan(juror.scale)
        total += juror.weight * (math.tanh(getattr(first, "gap", 0) / juror.scale) if is_scaled else _lead(votes) / 2)
    choice = side_of(round(total, 9))
    reasons = (vote.reasoning for votes in ballot for vote in votes if vote and vote.choice == choice)
    return Verdict(choice, 1 / (1 + math.exp(-abs(total))), next(filter(None, reasons), None))


def side_of(lead: float) -> Literal["A", "B", "tie"]:
    if lead > 0:
        return "A"
    return "B" if lead < 0 else "tie"


def majority(votes: Votes) -> Verdict | None:
    """A tie abstains, and an even split is a tie. The reasoning is that of the first vote on the winning side."""
    if not any(votes):
        return None
    choice = side_of(_lead(votes))
    agreeing = [vote for vote in votes if vote and vote.choice == choice]
    stated = [vote.confidence for vote in agreeing if vote.confidence is not None]
    confidence = sum(stated) / len(stated) if len(stated) == len(votes) else None
    return Verdict(choice, confidence, next((vote.reasoning for vote in agreeing if vote.reasoning), None))
