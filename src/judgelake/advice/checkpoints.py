"""A dataset's generators, read and decided on once, for the answer, the gate and the pages."""

from dataclasses import dataclass, replace
from functools import cached_property

from judgelake.advice.decisions.audit import Audit, audit
from judgelake.advice.decisions.checkpoints import compare_checkpoints
from judgelake.advice.decisions.comparison import Comparison
from judgelake.advice.decisions.dataset import Dataset
from judgelake.advice.decisions.generators import Contest, Generators, contest_of
from judgelake.advice.decisions.habits import Habit
from judgelake.advice.evidence import generators as evidence
from judgelake.advice.evidence import runs
from judgelake.advice.evidence.generators import Focus
from judgelake.advice.sentences import audit as auditing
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
        outcomes = evidence.read_outcomes(self.marts, self.focus, [old, new])
        return compare_checkpoints(new, old, outcomes, self.generators.are_windows(new, old))

    @cached_property
    def contest(self) -> Contest:
        return contest_of(self.generators, self.compare)

    @cached_property
    def windows(self) -> list[str]:
        """All the generators if they came one after another. Otherwise the newest, after the one that it met."""
        if self.generators.are_in_order:
            return self.generators.names if len(self.generators.names) > 1 else []
        lately = self.contest.comparisons[:1] if self.generators.newest else ()
        return [name for comparison in lately for name in (comparison.old, comparison.new)]

    @cached_property
    def audit(self) -> Audit:
        if not self.windows:
            return Audit()
        outcomes = evidence.read_outcomes(self.marts, self.focus, self.windows, with_totals=True)
        found = audit(self.windows, outcomes, runs.read_rankings(self.marts, self.focus, self.windows))
        return found if self.generators.are_in_order else replace(found, keep=None)

    @cached_property
    def habits(self) -> tuple[Habit, ...]:
        return runs.read_habits(self.marts)

    @property
    def is_a_run(self) -> bool:
        """Generators that were only ingested one after another may be unrelated models, unless a judge is fooled."""
        return bool(self.windows) and (self.generators.are_windows(*self.windows) or bool(self.audit.reservations))

    def alarms(self) -> list[str]:
        return list(auditing.alarms(self.audit, self.generators))

    def findings(self) -> list[str]:
        return list(auditing.findings(self.audit, self.generators)) if self.is_a_run else []

    def remarks(self, dataset: Dataset) -> list[str]:
        if not self.generators.order:
            return []
        errors = wording.uneven_errors(evidence.read_uneven_errors(self.marts, self.focus), self.generators)
        return [*errors, *wording.cautions(self.generators, evidence.read_unranked(self.marts, self.focus), dataset)]
