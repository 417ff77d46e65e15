"""Whether a judge's figures are fit to be gated at all."""

from dataclasses import dataclass

from judgelake.advice.decisions.gate import Doubt
from judgelake.stats.ranking import COVERAGE


@dataclass(frozen=True)
class Coverage:
    """How much of the labelled items a judge has taken, on one criterion. `thin_tasks` are those under 95%."""

    share: float
    thin_tasks: tuple[str, ...] = ()
    criterion: str | None = None
    # Judged in one order only, on labels that are mostly on one side.
    is_one_sided: bool = False


def doubt_about(coverage: Coverage) -> Doubt | None:
    if coverage.share < COVERAGE or coverage.thin_tasks:
        return Doubt.NOT_COVERED
    return Doubt.ONE_ORDER if coverage.is_one_sided else None
