"""What probes and checks for drift found."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from judgelake.stats.watching import LEAST_USABLE


@dataclass(frozen=True)
class Probe:
    """One kind of altered copy against one judge. It `is_outdated` if that version has been replaced since."""

    judge: str
    task: str
    probe: str
    result: str
    rate: float | None
    ci_low: float | None
    ci_high: float | None
    limit_rate: float
    readings: int
    unusable: int
    criterion: str | None = None
    is_outdated: bool = False

    @property
    def has_failed(self) -> bool:
        return self.result == "fail"

    @property
    def is_unclear(self) -> bool:
        return self.result == "unclear"

    @property
    def could_not_measure(self) -> bool:
        return self.is_unclear and self.readings - self.unusable < LEAST_USABLE * self.readings


@dataclass(frozen=True)
class DriftTest:
    """One criterion of one check. `has_drifted` is None if it could not be measured."""

    judge: str
    baseline: int
    check_number: int
    checked_at: datetime
    has_drifted: bool | None
    p_value: float | None
    items: int
    changed_share: float
    usual_share: float
    score_shift: float | None = None
    served_model: str | None = None
    baseline_model: str | None = None
    criterion: str | None = None


@dataclass(frozen=True)
class DriftCheck:
    """`telling` is the test to show for it: one that raised an alarm, or else one that could not measure."""

    telling: DriftTest
    changed_criteria: tuple[str, ...]


def latest_checks(tests: Sequence[DriftTest]) -> list[DriftCheck]:
    """Each judge's last check."""
    checks = []
    for judge in sorted({test.judge for test in tests}):
        own = [test for test in tests if test.judge == judge]
        last = max((test.baseline, test.check_number) for test in own)
        own = [test for test in own if (test.baseline, test.check_number) == last]
        telling = min(own, key=lambda test: (not test.has_drifted, test.has_drifted is not None, test.p_value or 0))
        checks.append(DriftCheck(telling, tuple(t.criterion for t in own if t.has_drifted and t.criterion)))
    return checks
