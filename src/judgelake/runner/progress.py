"""Counting each judge's calls in a run, and saying how they went."""

import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from tqdm import tqdm

from judgelake.errors import JudgelakeError
from judgelake.runner.budget import OutOfBudget
from judgelake.wording import notes
from judgelake.wording.figures import counted, dollars
from judgelake.wording.tables import printable


@dataclass
class Tally:
    planned: int = 0
    statuses: Counter[str] = field(default_factory=Counter)
    spent: float = 0
    # Attempts that may have been billed, and are not in `spent`.
    unpriced: int = 0
    # Those of them that were cut short or died with a worker, and so are not in the lake either.
    lost: int = 0
    last_failure: str = ""
    stopped: JudgelakeError | None = None

    def charge(self, cost: float | None) -> None:
        self.spent += cost or 0
        self.unpriced += cost is None


@dataclass(frozen=True)
class Judged:
    """One judge's new calls in a run. `spent` is in US dollars, and leaves out the calls of unknown cost."""

    judge: str
    calls: int
    by_status: Mapping[str, int]
    spent: float
    unpriced_calls: int


def records_of(tallies: Mapping[str, Tally]) -> list[Judged]:
    return [
        Judged(name, tally.statuses.total(), dict(+tally.statuses), tally.spent, tally.unpriced)
        for name, tally in tallies.items()
    ]


def progress_bar(name: str, total: int, unit: str, position: int = 0, is_hidden: bool = False) -> tqdm:
    is_terminal = sys.stderr.isatty()
    return tqdm(
        total=total,
        desc=printable(name),
        unit=unit,
        file=notes.Stderr(),
        disable=is_hidden or not notes.is_heard(),
        position=position if is_terminal else 0,
        leave=not is_terminal,
        mininterval=0.2 if is_terminal else 10,
    )


def summary(name: str, tally: Tally) -> str:
    counts = ", ".join(f"{count:,} {status}" for status, count in tally.statuses.most_common() if count)
    text = f"{name}: {tally.statuses.total():,} of {tally.planned:,} calls ({counts or 'none ended'})"
    if tally.spent:
        text += f"; {dollars(tally.spent)}"
    if tally.spent and tally.unpriced:
        text += f", and {counted(tally.unpriced, 'call')} of unknown cost"
    return printable(text)


class JudgesFailed(JudgelakeError):
    def __init__(self, tallies: Mapping[str, Tally]) -> None:
        self.tallies = {name: tally for name, tally in tallies.items() if tally.stopped or tally.statuses["error"]}
        reasons = {name: tally.stopped for name, tally in self.tallies.items() if tally.stopped}
        self.stopped = set(reasons)
        # Judges that only ran out of budget kept in step, so what they have can be compared.
        self.has_results = all(isinstance(reason, OutOfBudget) for reason in reasons.values())
        self.exit_code = max((reason.exit_code for reason in reasons.values()), default=1)
        lines = [printable(_failure(name, tally)) for name, tally in self.tallies.items()]
        super().__init__("\n".join([*lines, "What was saved is kept; a rerun makes only the missing calls."]))


def _failure(name: str, tally: Tally) -> str:
    if tally.stopped:
        return f'judge "{name}" stopped: {tally.stopped}'
    return f'judge "{name}": {tally.statuses["error"]:,} calls failed, the last with: {tally.last_failure}'


def raise_failures(tallies: Mapping[str, Tally]) -> None:
    if (failed := JudgesFailed(tallies)).tallies:
        raise failed
