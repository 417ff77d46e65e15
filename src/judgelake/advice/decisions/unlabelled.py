"""What can be said of judges before any label exists, or with labels only where they disagree."""

from dataclasses import dataclass

from judgelake.advice.decisions.details import PositionBias


@dataclass(frozen=True)
class Agreement:
    """Between two judges, on pairs or, with a `criterion`, on pass or fail."""

    judge_a: str
    judge_b: str
    agreement: float | None
    items: int
    disputed: int
    criterion: str | None = None


@dataclass(frozen=True)
class PassRate:
    judge: str
    criterion: str
    pass_rate: float | None
    responses: int
    cut: float | None


@dataclass(frozen=True)
class Record:
    """A judge's replies and spend so far."""

    judge: str
    readings: int | None
    unusable: int | None
    calls: int | None
    cost_usd: float | None
    is_complete: bool | None


@dataclass(frozen=True)
class DisputedLead:
    """One judge's lead over another, from labels on the items where they disagree. It is never negative."""

    ahead: str
    behind: str
    lead: float
    low: float | None
    high: float | None
    is_clear: bool
    disputed_share: float
    items: int
    labels: int


@dataclass(frozen=True)
class Unlabelled:
    agreements: tuple[Agreement, ...] = ()
    pass_rates: tuple[PassRate, ...] = ()
    positions: tuple[PositionBias, ...] = ()
    records: tuple[Record, ...] = ()


def ahead_of_all(leads: tuple[DisputedLead, ...]) -> tuple[str, list[str]] | None:
    """The judge that is shown to be ahead of every other, with those."""
    judges = {judge for lead in leads for judge in (lead.ahead, lead.behind)}
    for judge in judges:
        beaten = sorted(lead.behind for lead in leads if lead.ahead == judge and lead.is_clear)
        if len(beaten) == len(judges) - 1:
            return judge, beaten
    return None
