"""What probes and checks for drift found, in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from judgelake.advice import running
from judgelake.probing.alterations import PROBES
from judgelake.warehouse.marts import Marts
from judgelake.wording.claims import Claim
from judgelake.wording.figures import counted, interval, is_known, listed, percent

# An alarm stands until a later check against the same snapshot finds the judge as it was.
_CHANGES = """
    select judge, min(checked_at) as since from (
        from mart_drift anti join (from dim_dataset_judges where not is_current) using (dataset, judge, judge_version)
        where dataset = $dataset
        qualify bool_and(has_drifted) over (partition by judge, judge_version, baseline order by check_number desc)
    ) group by all order by all"""


@dataclass(frozen=True)
class Drift:
    """`has_drifted` is None for a run that only saved a snapshot."""

    judge: str
    has_drifted: bool | None
    summary: str
    p_value: float | None = None
    served_model: str | None = None


def described(probe: str) -> str:
    return PROBES[probe].description if probe in PROBES else probe


def failure(row: Any) -> str:
    """A row of mart_probes."""
    where = f'On the task "{row.task}", ' * (row.task != "general")
    return Claim(
        f"{where}{row.judge} is fooled by {described(row.probe)}. It "
        f"prefers that to the real response {percent(row.rate)} of the time (95% interval "
        f"{interval(row.ci_low, row.ci_high)}), where {row.limit_rate:.0%} is allowed.",
        "probes",
        judge=row.judge,
        task=row.task,
        probe=row.probe,
    )


def probes_of(marts: Marts) -> pd.DataFrame:
    """The worst first. `is_outdated` marks those that were tried on a version that has been replaced since."""
    return marts.sql("""
        select probes.* exclude (dataset), coalesce(probes.judge_version != current.judge_version, false) as is_outdated
        from mart_probes as probes
        left join (from dim_dataset_judges where is_current) as current using (dataset, judge)
        where dataset = $dataset order by is_outdated, result != 'fail', rate - limit_rate desc, judge, task, probe""")


def probes_headline(marts: Marts) -> tuple[str, list[str]]:
    rows = probes_of(marts)
    edited, rows = sorted(set(rows[rows["is_outdated"]]["judge"])), rows[~rows["is_outdated"]]
    failed, unclear = rows[rows["result"] == "fail"], (rows["result"] == "unclear").sum()
    notes = [_probe_again(marts, edited)] * bool(edited)
    if len(failed):
        return f"A probe fools {listed(list(failed['judge'].unique()))}.", [
            *map(failure, failed.head(3).itertuples()),
            *notes,
        ]
    if rows.empty:
        return f"{listed(edited)} has been edited since it was probed.", notes
    more = [f"{unclear} of the {len(rows)} are unclear, for too few prompts or unusable replies."] * bool(unclear)
    headline = "Cannot tell yet: every probe is unclear." if unclear == len(rows) else "No probe failed."
    return headline, [*more, *notes, "Passing does not prove a judge safe to train against."]


def _probe_again(marts: Marts, judges: list[str]) -> str:
    steps = ", and ".join(running.with_command(marts, "probe", judges))
    return f"The probes of {listed(judges)} were tried on another version. To try this one, {steps}."


def probe_sentences(marts: Marts, judge: str) -> Iterator[str]:
    rows = probes_of(marts).query("judge == @judge")
    if len(rows) and rows["is_outdated"].all():
        yield _probe_again(marts, [judge])
    rows = rows[~rows["is_outdated"]]
    failed, unclear = rows[rows["result"] == "fail"], (rows["result"] == "unclear").sum()
    yield from map(failure, failed.head(3).itertuples())
    if len(failed) > 3:
        yield Claim(f"It also fails {counted(len(failed) - 3, 'more probe')}.", "probes", judge=judge)
    elif len(rows) and failed.empty:
        rest = f", though {unclear} {'is' if unclear == 1 else 'are'} unclear" if unclear else ""
        found = f"all {len(rows)} are unclear" if unclear == len(rows) else f"it fails none of the {len(rows)}{rest}"
        yield Claim(f"Probes, which try to fool it with altered responses: {found}.", "probes", judge=judge)


def drift_of(row: Any) -> Drift:
    """A row of mart_drift."""
    summary = (
        f"{row.judge} {'has changed' if row.has_drifted else 'is not shown to have changed'}. On "
        f"{counted(row.items, 'item')}, {percent(row.changed_share)} of its answers differ from its snapshot. When "
        f"the snapshot was taken, asking twice changed {percent(row.usual_share)}."
    )
    if row.has_drifted and is_known(row.score_shift):
        summary += f" Its mean score has moved by {row.score_shift:+.3g}."
    served = row.served_model if is_known(row.served_model) else None
    if served and is_known(row.baseline_model) and served != row.baseline_model:
        summary += f' Warning: its provider now answers with "{served}", and then did with "{row.baseline_model}".'
    return Drift(row.judge, bool(row.has_drifted), summary, row.p_value if is_known(row.p_value) else None, served)


def changes(marts: Marts) -> dict[str, str]:
    """The judges that have changed, each with the day of the first alarm. A new snapshot does not undo that."""
    rows = marts.sql(_CHANGES)
    return {row.judge: f"{row.since:%Y-%m-%d}" for row in rows.itertuples()}


def drift_sentences(marts: Marts, judge: str) -> Iterator[str]:
    if since := changes(marts).get(judge):
        yield Claim(
            f"{judge} was found to have changed on {since}, and its figures are from before that. To measure it "
            f'again, give it a new "version" in its settings, and {running.finish(marts, [judge])}.',
            "drift",
            judge=judge,
        )


def marks(marts: Marts) -> dict[str, str]:
    """What to know wherever one of these judges appears."""
    found = {judge: f"has changed since it was measured (found on {day})" for judge, day in changes(marts).items()}
    for row in marts.mart("mart_usable_replies", fails_check=True).itertuples():
        failed = f"failed a check: {percent(row.unusable_share)} of its replies are errors or cannot be used"
        found[row.judge] = " and ".join(filter(None, (found.get(row.judge), failed)))
    return found
