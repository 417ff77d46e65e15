"""One run of calls: its locks, its marker in the lake, its executor, Ctrl-C and the closing summary."""

import asyncio
import os
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tqdm import tqdm

from judgelake.calls.call import Call
from judgelake.calls.crew import Crew, SavingFailed
from judgelake.calls.dispatch import Dispatcher, OutOfBudget, Shared, Tally
from judgelake.calls.executor import Assignment, Executor, Launcher
from judgelake.calls.limits import Budget
from judgelake.calls.policy import Policy
from judgelake.calls.saved import SavedCalls, saved_calls
from judgelake.errors import InputError, JudgelakeError
from judgelake.judges.config import Site
from judgelake.judges.judge import Judge
from judgelake.judges.rubric import PROMPT_VERSION
from judgelake.lake import integrity, locks, saved_settings
from judgelake.lake.current import Connection, fetch
from judgelake.lake.schema import IMPORTED, JUDGES
from judgelake.system.background import Background, background_loop
from judgelake.wording import notes
from judgelake.wording.figures import counted, dollars
from judgelake.wording.tables import printable
from judgelake.workspace import Workspace

GRACE_SECONDS = 10
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_RUN_LAST = """
    select judge, arg_max(judge_version, run) from lake.version_runs, unnest(?::text[]) as wanted(dataset)
    where datasets is null or list_contains(datasets, dataset) group by dataset, judge"""


@dataclass(frozen=True)
class Terms:
    """Where a run makes its calls, and how many US dollars it may spend."""

    launcher: Launcher
    max_cost: float | None = None
    # Whether each judge's first call goes alone, and stops the judge if it fails.
    tests_first: bool = True
    # Whether calls go through the providers' batch APIs, and whether the run waits for the replies.
    in_batches: bool = False
    waits: bool = True
    # In a race, a judge is stopped once it is shown to be behind by more than this share.
    race_margin: float | None = None


@dataclass(frozen=True)
class Work:
    judge: Judge
    count: int
    calls: Iterator[Call]
    has_worked: bool


@contextmanager
def started(
    workspace: Workspace, judges: Sequence[Judge], command: str, terms: Terms, alone: bool = True
) -> Iterator["Run"]:
    """Locks come before planning, so that no other run can pay for what this one finds missing."""
    lake = workspace.lake
    with ExitStack() as stack:
        if alone:
            stack.enter_context(locks.hold_judges(lake, {judge.fingerprint: judge.name for judge in judges}))
        workspace.verify_lake()
        if unmarked := integrity.unmarked_runs(lake):
            raise JudgelakeError(f"{integrity.describe_unmarked(lake, unmarked)} No call was made.")
        run = Run(workspace, command, terms, stack)
        try:
            yield run
        finally:
            for judge in judges if run.tallies else ():
                judge.config.after_run()


class Run:
    def __init__(self, workspace: Workspace, command: str, terms: Terms, stack: ExitStack) -> None:
        self.lake = workspace.lake
        self._workspace, self._command, self._terms, self._stack = workspace, command, terms, stack
        self._shared = Shared(Budget(terms.max_cost))
        self._number: int | None = None
        self._details: dict[str, Any] = {}
        self._executor: Executor | None = None
        self._dispatchers: dict[str, Dispatcher] = {}
        self._crews: list[Crew] = []
        self._saved: dict[str, SavedCalls] = {}
        self._is_in_rounds = False
        # Each judge's calls over the whole run.
        self.tallies: dict[str, Tally] = {}

    @property
    def cannot_save(self) -> SavingFailed | None:
        return self._shared.cannot_save

    @property
    def budget(self) -> Budget:
        return self._shared.budget

    def next_seq(self) -> int:
        return next(self._shared.seq)

    def register(self, con: Connection, judges: Sequence[Judge], datasets: Sequence[str]) -> None:
        """Record these as the versions run last on the datasets. Each takes over once it has a usable reading."""
        known = {(row["judge"], row["judge_version"]): row for row in fetch(con, "from lake.judges")}
        for judge in judges:
            if datasets and (judge.name, IMPORTED) in known:
                raise InputError(f'"{judge.name}" is the name of an imported judge. Give this one another name.')
        run_last = Counter(con.execute(_RUN_LAST, [list(datasets)]).fetchall())
        changed = [
            judge.row()
            for judge in judges
            if run_last[judge.name, judge.version] < len(datasets)
            or not judge.row().items() <= known.get((judge.name, judge.version), {}).items()
        ]
        self.lake.commit(self._command, {JUDGES: changed}, {"datasets": list(datasets)})
        if saved_settings.PROMPTS not in saved_settings.load(self.lake):
            saved_settings.save(self.lake, {saved_settings.PROMPTS: PROMPT_VERSION})
        self._workspace.save_settings(judges)

    def number(self, details: Mapping[str, Any] | None = None) -> int:
        """The run's marker is written first, so each reply counts as soon as it is saved."""
        if self._number is None:
            number, self._details = self.lake.next_run(), dict(details or {})
            self.lake.mark(number, self._command, self._details)
            self._number = number
        return self._number

    def check(self, judge: Judge) -> None:
        """Refuse what is sure to fail, before any worker starts."""
        try:
            judge.config.check()
            if not os.environ.get("RAY_ADDRESS"):
                judge.config.required_key(Site())
            if self._shared.budget.limit is not None and judge.config.price() is None:
                raise InputError(
                    '--max-cost cannot hold, since its price is unknown. Set "input_price" and "output_price", '
                    'or "price_per_call", in judgelake.toml.'
                )
        except InputError as error:
            raise InputError(f'judge "{judge.name}": {error}') from None

    def call(self, work: Sequence[Work]) -> None:
        """Make each judge's calls, all judges at once."""
        work = [each for each in work if each.count]
        if not work:
            return
        for each in work:
            self.check(each.judge)
        self.prepare(work)
        with self._handling_signals():
            self.background.wait_for(self._dispatch(work))
        for each in () if self._is_in_rounds else work:
            notes.say(summary(each.judge.name, self.tallies[each.judge.name]))
        if self._shared.deadline is not None:
            notes.say("What arrived is saved. Run the same command to go on.")
            raise KeyboardInterrupt

    @contextmanager
    def in_rounds(self, title: str, total: int, unit: str) -> Iterator[Callable[[int], object]]:
        """For many small turns of calls: one progress bar, which the caller advances, and one summary."""
        self._is_in_rounds = True
        try:
            with _progress_bar(title, total, unit) as bar:
                yield bar.update
        finally:
            self._is_in_rounds = False
            for name, tally in self.tallies.items():
                notes.say(summary(name, tally))

    def saved_calls(self, judge: Judge) -> SavedCalls:
        if judge.name not in self._saved:
            self._saved[judge.name] = self._stack.enter_context(saved_calls(self.lake, judge))
        return self._saved[judge.name]

    def prepare(self, work: Sequence[Work]) -> list[Dispatcher]:
        """All that must be in place before a call. The dispatchers are for use on `background`."""
        if self._executor is None:
            needs = [(each.judge.config, each.count) for each in work]
            self._executor = self._stack.enter_context(self._terms.launcher(needs))
            self._stack.callback(self._close, self.background)
        self._shared.busy_models = sum(each.judge.config.IN_PROCESS for each in work)
        self._note_spenders([each.judge for each in work])
        for each in work:
            self.tallies.setdefault(each.judge.name, Tally(0)).planned += each.count
            if each.judge.name not in self._dispatchers:
                self._dispatchers[each.judge.name] = self._dispatcher(self._executor, each)
        return [self._dispatchers[each.judge.name] for each in work]

    @cached_property
    def background(self) -> Background:
        return self._stack.enter_context(background_loop())

    def has_stopped(self, judge: Judge) -> bool:
        return judge.name in self.tallies and self.tallies[judge.name].stopped is not None

    async def save_again(self) -> None:
        """Save what a full disk refused. No more is paid for until that has worked."""
        if self.cannot_save:
            self._shared.cannot_save = None
            for tally in self.tallies.values():
                tally.stopped = None if isinstance(tally.stopped, SavingFailed) else tally.stopped
            await asyncio.gather(*(dispatcher.save() for dispatcher in self._dispatchers.values()))
        if self.cannot_save:
            raise self.cannot_save

    def _note_spenders(self, judges: Sequence[Judge]) -> None:
        """Until the run takes this back, the lake may lack calls that these judges paid for."""
        billed = {judge.name for judge in judges if (price := judge.config.price()) is None or price.per_call != 0}
        noted = set(self._details.get("unsettled", ()))
        if not billed <= noted:
            self._amend_marker(sorted(noted | billed))

    def _amend_marker(self, unsettled: list[str]) -> None:
        number = self.number()
        details = {**self._details, "unsettled": unsettled}
        self.lake.mark(number, self._command, details, self.next_seq())
        self._details = details

    def _close(self, background: Background) -> None:
        async def dismiss() -> None:
            await asyncio.gather(*(crew.close() for crew in self._crews))

        background.wait_for(dismiss())
        if self._details.get("unsettled") and not self.cannot_save:
            with suppress(OSError):
                self._amend_marker([name for name, tally in self.tallies.items() if tally.lost])

    def _dispatcher(self, executor: Executor, work: Work) -> Dispatcher:
        config = work.judge.config
        site = Site(config.key(), (str(self._workspace.root), os.getcwd()))
        place = executor.placement(config, work.count, self._shared.busy_models)
        self._crews.append(Crew(executor, Assignment(work.judge, self.lake.url, self.number(), site), place))
        policy = Policy(config, work.has_worked, self._terms.tests_first)
        return Dispatcher(work.judge, self._crews[-1], self._shared, policy, self.tallies[work.judge.name])

    async def _dispatch(self, work: Sequence[Work]) -> None:
        async def one(position: int, each: Work) -> None:
            name = each.judge.name
            with _progress_bar(name, each.count, "call", position, self._is_in_rounds) as bar:
                await self._dispatchers[name].work_through(each.calls, bar.update)
            self._shared.busy_models -= each.judge.config.IN_PROCESS

        await asyncio.gather(*(one(position, each) for position, each in enumerate(work)))

    @contextmanager
    def _handling_signals(self) -> Iterator[None]:
        def interrupt(number: int, _: Any) -> None:
            if self._shared.deadline is None:
                self._shared.deadline = time.monotonic() + GRACE_SECONDS
                with suppress(OSError):
                    os.write(2, b"\nWaiting for the calls in flight, which are paid for. Ctrl-C again stops now.\n")
            elif number == signal.SIGINT:
                self._shared.deadline = time.monotonic()

        on_main_thread = threading.current_thread() is threading.main_thread()
        # Under nohup a hang-up is ignored, and stays so.
        heeded = [n for n in _STOP_SIGNALS if on_main_thread and signal.getsignal(n) not in (signal.SIG_IGN, None)]
        before = {number: signal.signal(number, interrupt) for number in heeded}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


def _progress_bar(name: str, total: int, unit: str, position: int = 0, is_hidden: bool = False) -> tqdm:
    live = sys.stderr.isatty()
    return tqdm(
        total=total,
        desc=printable(name),
        unit=unit,
        file=notes.Stderr(),
        disable=is_hidden or not notes.is_heard(),
        position=position if live else 0,
        leave=not live,
        mininterval=0.2 if live else 10,
    )


def summary(name: str, tally: Tally) -> str:
    counts = ", ".join(f"{count:,} {status}" for status, count in tally.statuses.most_common() if count)
    spent = f"; {dollars(tally.spent)}" if tally.spent else ""
    unpriced = f", and {counted(tally.unpriced, 'call')} of unknown cost" if tally.spent and tally.unpriced else ""
    ended = f"{tally.statuses.total():,} of {tally.planned:,} calls ({counts or 'none ended'})"
    return printable(f"{name}: {ended}{spent}{unpriced}")


class JudgesFailed(JudgelakeError):
    def __init__(self, tallies: Mapping[str, Tally]) -> None:
        self.tallies = {name: t for name, t in tallies.items() if t.stopped or t.statuses["error"]}
        self.stopped = {name for name, tally in self.tallies.items() if tally.stopped}
        # Judges that only ran out of budget kept in step, so what they have can be compared.
        self.has_results = all(isinstance(self.tallies[name].stopped, OutOfBudget) for name in self.stopped)
        self.exit_code = max((t.stopped.exit_code for t in self.tallies.values() if t.stopped), default=1)
        lines = [
            f'judge "{name}" stopped: {tally.stopped}'
            if tally.stopped
            else f'judge "{name}": {tally.statuses["error"]:,} calls failed, the last with: {tally.last_failure}'
            for name, tally in self.tallies.items()
        ]
        super().__init__(
            "\n".join([*map(printable, lines), "What was saved is kept; a rerun makes only the missing calls."])
        )


def raise_failures(tallies: Mapping[str, Tally]) -> None:
    if (failed := JudgesFailed(tallies)).tallies:
        raise failed
