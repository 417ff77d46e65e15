"""One ranking of judges, read and decided on once, for the answer and the pages."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from judgelake.advice.checkpoints import Checkpoints
from judgelake.advice.decisions.choice import USUAL_MARGIN, Choice, Ranking, Reservation, choose
from judgelake.advice.decisions.details import Details
from judgelake.advice.decisions.judges import doubt_about
from judgelake.advice.decisions.next_steps import CiGate, ci_gates
from judgelake.advice.decisions.rewards import Rewards, rank_rewards
from judgelake.advice.decisions.strategies import Strategies, weigh
from judgelake.advice.evidence import floors
from judgelake.advice.evidence.details import read_details, read_strategies
from judgelake.advice.evidence.generators import Focus
from judgelake.advice.evidence.judges import Where, read_ranking
from judgelake.advice.evidence.runs import read_credits
from judgelake.advice.evidence.watching import read_changed, read_unusable
from judgelake.advice.sentences import costs, watching
from judgelake.advice.sentences import rewards as training
from judgelake.warehouse.marts import Marts


def marks_of(marts: Marts) -> dict[str, str]:
    """What to know wherever one of these judges appears."""
    return watching.marks(read_changed(marts), read_unusable(marts))


@dataclass(frozen=True)
class Judges:
    """`margin` is in points. `audited` spares a second look at the generators, where they have had one."""

    marts: Marts
    where: Where
    margin: float = USUAL_MARGIN
    audited: Mapping[str, Reservation] | None = None

    @cached_property
    def ranking(self) -> Ranking:
        return read_ranking(self.marts, self.where)

    @cached_property
    def reservations(self) -> Mapping[str, Reservation]:
        if self.audited is None and not self.where.basis:
            return Checkpoints(self.marts, Focus(self.where.criterion)).audit.reservations
        return self.audited or {}

    @cached_property
    def choice(self) -> Choice:
        return choose(self.ranking, self.margin / 100, self.reservations)

    @cached_property
    def rewards(self) -> Rewards:
        if self.where.basis:
            return Rewards()
        return rank_rewards(read_credits(self.marts, self.where), {*self.reservations, *self.ranking.changed})

    def headline(self) -> str:
        return training.headline(self.rewards, self.choice)

    @cached_property
    def details(self) -> Details:
        return read_details(self.marts, self.ranking)

    @cached_property
    def strategies(self) -> Strategies:
        return weigh(self.choice, *read_strategies(self.marts, self.ranking))

    def costs(self) -> list[str]:
        pick = self.choice.pick
        return list(costs.sentences(self.choice, pick, self.strategies, self.details.bought_in_batches)) if pick else []

    def ci_gates(self) -> list[CiGate]:
        """From the figures that the gate itself would read."""
        marts, pick, pairs = self.marts, self.choice.pick, self.ranking.pairs
        if pick is None or self.choice.reservation or (pairs and pick.judge_version == "imported"):
            return []
        if any(finding.concerns_every_judge for finding in marts.findings or ()):
            return []
        scope = floors.gated_scope(marts, None, self.where.basis)
        measured = floors.measured_criteria(marts, pick.judge)
        criteria: list[str | None] = [name for name in measured if self.where.criterion in (None, name)]
        if pairs:
            criteria = [None]
        wheres = [Where(scope, self.where.basis, criterion) for criterion in criteria]
        covered = [where for where in wheres if not doubt_about(floors.read_coverage(marts, where, pick.judge))]
        least = {self.ranking.measure.value: 0.0}
        figures = [floor for where in covered for floor in floors.read_floors(marts, where, pick.judge, least)]
        is_everything = bool(pairs) or (len(covered) == len(measured) and not self.details.unlabelled_criteria)
        return ci_gates(figures, pairs.chance if pairs else 0, is_everything)
