"""The ways to combine judges' votes. Each does what warehouse/replay.py measures."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from judgelake.errors import InputError
from judgelake.judges.protocol import Verdict
from judgelake.wording.strategies import JURY, Juror, jurors_in

# What each of a judge's calls said of one pair, with the sides as the caller gave them.
Votes = Sequence[Verdict | None]
# Asks one judge about the pairs with these numbers.
Poll = Callable[[str, Sequence[int]], Awaitable[list[Votes]]]
MOST_SAMPLES = 1000


@dataclass(frozen=True)
class Scored(Verdict):
    """A pointwise judge's vote, with A's score less B's."""

    gap: float = 0


@dataclass(frozen=True)
class Strategy:
    """`samples` is set for a judge that is asked that many times in one order, rather than once in each."""

    kind: Literal["single", "jury", "cascade"]
    judges: tuple[str, ...]
    samples: int | None = None
    # For a jury whose members have weights.
    jurors: tuple[Juror, ...] = ()

    async def decide(self, pairs: int, poll: Poll) -> list[Verdict | None]:
        everything = range(pairs)
        if self.kind == "jury":
            ballots = zip(*await asyncio.gather(*(poll(judge, everything) for judge in self.judges)), strict=True)
            return [weighed(self.jurors, own) if self.jurors else majority([*map(majority, own)]) for own in ballots]
        votes = await poll(self.judges[0], everything)
        if self.kind == "cascade":
            doubtful = [number for number in everything if abs(_lead(votes[number])) < 2]
            for number, second_opinion in zip(doubtful, await poll(self.judges[1], doubtful), strict=True):
                votes[number] = second_opinion
        return [majority(each) for each in votes]


def parse(text: str, known: Collection[str]) -> Strategy:
    """A judge's own name goes first, whatever signs it holds."""
    name, star, count = text.rpartition("*")
    if text.startswith(JURY) and text not in known:
        if not (jurors := jurors_in(text)):
            raise InputError(
                f'"{text}" is no weighted jury. Copy it from `judgelake answer`, as in "jury:a=1.5,b=0.7".'
            )
        return Strategy("jury", tuple(juror.judge for juror in jurors), jurors=tuple(jurors))
    if text in known or not set(text) & set(">+*"):
        return Strategy("single", (text,))
    if star and count.strip().isdecimal() and (name in known or not set(name) & set(">+*")):
        if 1 <= int(count) <= MOST_SAMPLES:
            return Strategy("single", (name.strip(),), int(count))
    elif len(set(text) & set(">+*")) == 1 and not star:
        names = tuple(part.strip() for part in text.replace(">", "+").split("+"))
        if all(names) and len(set(names)) == len(names) and ("+" in text or len(names) == 2):
            return Strategy("jury" if "+" in text else "cascade", names)
    raise InputError(f'"{text}" is no judge or strategy. Give a name, "mini>big", "a+b+c" or "mini*5".')


def _lead(votes: Votes) -> int:
    return sum({"A": 1, "B": -1, "tie": 0}[vote.choice] for vote in votes if vote)


def weighed(jurors: Sequence[Juror], ballot: Sequence[Votes]) -> Verdict | None:
    """As stats/jury.py defines it. The confidence is the fitted chance that the verdict is right."""
    if not any(map(any, ballot)):
        return None
    total = 0.0
    for juror, votes in zip(jurors, ballot, strict=True):
        is_scaled = isinstance(first := votes[0], Scored) and not math.isnan(juror.scale)
        total += juror.weight * (math.tanh(getattr(first, "gap", 0) / juror.scale) if is_scaled else _lead(votes) / 2)
    choice = side_of(round(total, 9))
    reasons = (vote.reasoning for votes in ballot for vote in votes if vote and vote.choice == choice)
    return Verdict(choice, 1 / (1 + math.exp(-abs(total))), next(filter(None, reasons), None))


def side_of(lead: float) -> Literal["A", "B", "tie"]:
    return "A" if lead > 0 else "B" if lead < 0 else "tie"


def majority(votes: Votes) -> Verdict | None:
    """A tie abstains, and an even split is a tie. The reasoning is that of the first vote on the winning side."""
    if not any(votes):
        return None
    choice = side_of(_lead(votes))
    agreeing = [vote for vote in votes if vote and vote.choice == choice]
    stated = [vote.confidence for vote in agreeing if vote.confidence is not None]
    confidence = sum(stated) / len(stated) if len(stated) == len(votes) else None
    return Verdict(choice, confidence, next((vote.reasoning for vote in agreeing if vote.reasoning), None))
