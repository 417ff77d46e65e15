"""A dataset's generators, read and decided on once, for the answer, the gate and the pages."""

from dataclasses import dataclass
from functools import cached_property

from judgelake.advice.decisions.checkpoints import compare_checkpoints
from judgelake.advice.decisions.comparison import Comparison
from judgelake.advice.decisions.dataset import Dataset
from judgelake.advice.decisions.generators import Contest, Generators, Hack, contest_of, hacks_in
from judgelake.advice.evidence import generators as evidence
from judgelake.advice.evidence.generators import Focus
from judgelake.advice.sentences import generators as wording
from judgelake.warehouse.marts import Marts


@dataclass(frozen=True)
class Checkpoints:
    marts: Marts
    focus: Focus = Focus()

    @cached_property
    def generators(self) -> Generators:
        return evidence.read_generators(self.marts, self.focus)

    def compare(self, new: str, old: str) -> Comparison:
        outcomes = evidence.read_outcomes(self.marts, self.focus, new, old)
        return compare_checkpoints(new, old, outcomes, self.generators.are_windows(new, old))

    @cached_property
    def contest(self) -> Contest:
        return contest_of(self.generators, self.compare)

    @cached_property
    def hacks(self) -> list[Hack]:
        return hacks_in(self.generators, self.contest)

    @property
    def fooled(self) -> frozenset[str]:
        return frozenset(hack.judge for hack in self.hacks)

    def alarms(self) -> list[str]:
        return [wording.of_hack(hack, self.generators) for hack in self.hacks]

    def remarks(self, dataset: Dataset) -> list[str]:
        if not self.generators.order:
            return []
        errors = wording.uneven_errors(evidence.read_uneven_errors(self.marts, self.focus), self.generators)
        return [*errors, *wording.cautions(self.generators, evidence.read_unranked(self.marts, self.focus), dataset)]
