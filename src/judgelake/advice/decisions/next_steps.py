"""The next steps that take working out: what would settle a choice, and what to hold the pick to in CI."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from judgelake.advice.decisions.choice import Choice
from judgelake.advice.decisions.dataset import Dataset
from judgelake.advice.decisions.gate import Floor, Outcome, rule_on_floor
from judgelake.stats.ranking import USEFUL_KAPPA

MANY_TIES = 0.1


@dataclass(frozen=True)
class MoreCalls:
    """Judging the labelled pairs that are left. `cost` is 0 where it is not known."""

    judges: tuple[str, ...]
    unjudged: int
    cost: float
    needs_only_some: bool


@dataclass(frozen=True)
class CiGate:
    """A floor that the pick passes today, on every criterion or on the one that is named."""

    name: str
    least: float
    criterion: str | None = None


def unjudged_pairs(choice: Choice) -> int:
    """The labelled pairs that the judges have not all been shown, as after a budget has run out."""
    pairs = choice.ranking.pairs
    return pairs.all_pairs - pairs.pairs if pairs and choice.ranking.scope == "common" else 0


def calls_to_settle(choice: Choice) -> MoreCalls | None:
    """Only the judges that could still win need more calls."""
    ranking, unjudged = choice.ranking, unjudged_pairs(choice)
    if not unjudged or (choice.pick and not ranking.tied):
        return None
    unsettled = [choice.pick, *ranking.tied] if choice.pick else ranking.contenders
    needed = min(unjudged, max((each.more_needed or unjudged for each in ranking.tied), default=unjudged))
    prices = [each.cost for each in unsettled if each.cost is not None]
    cents = math.ceil(sum(prices) / 10 * needed - 1e-9) if len(prices) == len(unsettled) else 0
    judges = tuple(each.judge for each in unsettled)
    return MoreCalls(judges, unjudged, cents / 100, needed < unjudged) if judges else None


def misses_ties(choice: Choice, dataset: Dataset) -> bool:
    """Whether many labels are ties, and the leader's prompt forbids one."""
    leader, pairs = choice.ranking.leader, choice.ranking.pairs
    if leader is None or pairs is None or pairs.tie_share < MANY_TIES:
        return False
    version = dataset.current(leader.judge)
    return version is not None and not version.may_say_tie and (leader.ties_found or 0) < MANY_TIES


def ci_gates(floors: Sequence[Floor], chance: float, is_everything: bool) -> list[CiGate]:
    """Each floor is the low end of today's interval. One that guessing could pass would guard nothing.

    `is_everything` says that a gate which names no criterion would check these floors, and no more.
    """
    gates = []
    for floor in floors:
        low = floor.value if floor.low is None and floor.value == 1 else floor.low
        least = math.floor(100 * min(low or 0, 0.9 if floor.low is None else 1)) / 100
        guards = least >= USEFUL_KAPPA if floor.name == "kappa" else least > chance
        if guards and rule_on_floor(replace(floor, least=least)).outcome is Outcome.PASS:
            gates.append(CiGate(floor.name, least, floor.criterion))
    if is_everything and gates and len(gates) == len(floors):
        return [CiGate(gates[0].name, min(gate.least for gate in gates))]
    return gates
