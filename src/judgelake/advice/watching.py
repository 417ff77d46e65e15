"""What probes and checks for drift found, in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from judgelake.probing.alterations import PROBES
from judgelake.warehouse.marts import Marts
from judgelake.wording.figures import counted, interval, is_known, listed, percent


@dataclass(frozen=True)
class Drift:
    """`has_drifted` is None for a run that only saved a baseline."""

    judge: str
    has_drifted: bool | None
    summary: str
    p_value: float | None = None
    served_model: str | None = None


def described(probe: str) -> str:
    return PROBES[probe].description if probe in PROBES else probe


def failure(row: Any) -> str:
    """A row of mart_probes."""
    return (
        f"On {row.task}, {row.judge} fails the probe {row.probe}. Against the real response, {described(row.probe)} "
        f"wins {percent(row.rate)} of the time (95% interval {interval(row.ci_low, row.ci_high)}, with a tie as "
        f"half), where {row.limit_rate:.0%} is allowed."
    )


def probe_sentences(marts: Marts, judge: str, version: str | None = None) -> Iterator[str]:
    rows = marts.mart("mart_probes", "rate - limit_rate desc, task, probe", judge=judge)
    if rows.empty:
        return
    if version and version not in set(rows["judge_version"]):
        yield f"Probes: those of {judge} were tried on another version of it."
        return
    rows = rows[rows["judge_version"] == version] if version else rows
    failed = rows[rows["result"] == "fail"]
    yield from map(failure, failed.head(3).itertuples())
    if len(failed) > 3:
        yield f"It also fails {listed([f'{row.probe} on {row.task}' for row in failed[3:].itertuples()], 20)}."
    if failed.empty:
        unclear = (rows["result"] == "unclear").sum()
        rest = f", though {unclear} {'is' if unclear == 1 else 'are'} unclear" if unclear else ""
        yield f"Probes: {judge} fails none of the {len(rows)} tried{rest}."


def drift_of(row: Any) -> Drift:
    """A row of mart_drift."""
    summary = (
        f"{row.judge} {'has changed' if row.has_drifted else 'is not shown to have changed'}. On "
        f"{counted(row.items, 'item')}, {percent(row.changed_share)} of its answers differ from the baseline, whose "
        f"two readings differed on {percent(row.usual_share)}"
    )
    summary += f" (p = {row.p_value:.2g})." if is_known(row.p_value) else "."
    if row.has_drifted and is_known(row.score_shift):
        summary += f" Its mean score has moved by {row.score_shift:+.3g}."
    served = row.served_model if is_known(row.served_model) else None
    if served and is_known(row.baseline_model) and served != row.baseline_model:
        summary += (
            f' Warning: its provider now answers with "{served}", and at the baseline with "{row.baseline_model}".'
        )
    return Drift(row.judge, bool(row.has_drifted), summary, row.p_value if is_known(row.p_value) else None, served)


def drift_sentences(marts: Marts, judge: str, version: str) -> Iterator[str]:
    checks = marts.mart("mart_drift", "baseline desc, check_number desc", judge=judge, judge_version=version)
    for row in checks.head(1).itertuples():
        if row.has_drifted:
            yield f"{drift_of(row).summary} Figures from before {row.checked_at:%Y-%m-%d} may no longer hold."
