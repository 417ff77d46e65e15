"""Which ways to use the judges are worth naming. The sentences and the table both show these records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from judgelake.advice.decisions.choice import SLACK, Choice


class Merit(Enum):
    MORE_ACCURATE = auto()
    CHEAPEST = auto()
    ALSO_CHEAPER = auto()
    # Within the margin, but another that is costs no more.
    WITHIN_MARGIN = auto()
    # Within it on the prompts that measure, but not on those that chose. One lucky half names nothing.
    UNSTEADY = auto()
    BEHIND = auto()


@dataclass(frozen=True)
class Strategy:
    """`lead` is over the pick, and `cost` is for 1,000 pairs."""

    strategy: str
    kind: str
    judges: tuple[str, ...]
    k: int
    leader: str
    accuracy: float
    accuracy_when_choosing: float
    lead: float
    lead_at_least: float | None
    cost: float | None
    beats_leader: bool
    merit: Merit = Merit.BEHIND

    @property
    def is_leader_once(self) -> bool:
        return self.kind == "one_call" and self.judges == (self.leader,)

    @property
    def run_as(self) -> str:
        """What `load_judge` takes."""
        return {
            "one_call": f"{self.judges[0]}*1",
            "both_orders": self.judges[0],
            "majority": f"{self.judges[0]}*{self.k}",
            "jury": "+".join(self.judges),
            "cascade": ">".join(self.judges),
        }[self.kind]


@dataclass(frozen=True)
class Jury:
    """A weighted one. `budget` is `any`, or `half` of the pick's price."""

    budget: str
    members: tuple[str, ...]
    run_as: str
    gain: float
    gain_low: float | None
    is_better: bool
    cost: float | None


@dataclass(frozen=True)
class Strategies:
    """`every` has the cheapest first, and `juries` only those that are worth naming."""

    every: tuple[Strategy, ...] = ()
    juries: tuple[Jury, ...] = ()

    def of_merit(self, *merits: Merit) -> list[Strategy]:
        return [each for merit in merits for each in self.every if each.merit is merit]


def weigh(choice: Choice, strategies: Sequence[Strategy], juries: Sequence[Jury]) -> Strategies:
    if choice.pick is None or choice.ranking.pairs is None:
        return Strategies(tuple(strategies))
    distinct = {jury.run_as: jury for jury in reversed(juries)}.values()
    named = tuple(jury for jury in distinct if _is_worth_naming(jury, choice.margin))
    alone = next((each for each in strategies if each.is_leader_once), None)
    weighed = [replace(each, merit=_merit(each, alone, choice)) for each in strategies]
    return Strategies(_with_the_cheapest_marked(weighed, named, choice), named)


def _is_worth_naming(jury: Jury, margin: float) -> bool:
    is_within_margin = jury.gain_low is not None and jury.gain_low >= -margin - SLACK
    return len(jury.members) > 1 and (jury.is_better or (jury.budget == "half" and is_within_margin))


def _merit(strategy: Strategy, alone: Strategy | None, choice: Choice) -> Merit:
    if strategy.beats_leader and strategy.kind != "one_call":
        return Merit.MORE_ACCURATE
    chance = choice.ranking.pairs.chance if choice.ranking.pairs else 0.5
    if strategy.lead < -choice.margin - SLACK or strategy.accuracy <= chance:
        return Merit.BEHIND
    if alone is None or strategy.accuracy_when_choosing < alone.accuracy_when_choosing - choice.margin - SLACK:
        return Merit.UNSTEADY
    return Merit.WITHIN_MARGIN


def _with_the_cheapest_marked(weighed: list[Strategy], juries: Sequence[Jury], choice: Choice) -> tuple[Strategy, ...]:
    """The cheapest way of all, and the cheapest that combines judges, if they cost less than the judge advised."""
    advised = choice.bargain or choice.pick
    if advised is None or advised.cost is None:
        return tuple(weighed)
    cheaper = [each for each in weighed if each.cost is not None and each.cost < advised.cost]
    within = [each for each in cheaper if each.merit is Merit.WITHIN_MARGIN]
    if not within:
        return tuple(weighed)
    # Whatever else is named, or is within the margin in the table, must not cost less than "the cheapest".
    others = [*juries, *(each for each in cheaper if each.merit is not Merit.BEHIND), choice.near_miss]
    least = min(each.cost for each in others if each and each.cost is not None)
    marks = dict.fromkeys([each for each in within if len(each.judges) > 1][:1], Merit.ALSO_CHEAPER)
    marks[within[0]] = Merit.CHEAPEST if within[0].cost == least else Merit.ALSO_CHEAPER
    return tuple(replace(each, merit=marks.get(each, each.merit)) for each in weighed)
