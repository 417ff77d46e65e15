"""Bring judges up to date on a selection, paying only for what is missing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from judgelake.calls import batching, repaying
from judgelake.calls import plan as planning
from judgelake.calls import run as runs
from judgelake.calls.batching import Office
from judgelake.calls.dispatch import Tally
from judgelake.calls.estimate import Estimate, of_plan
from judgelake.calls.plan import Plan
from judgelake.calls.selection import Selection
from judgelake.calls.subjects import Subjects, chosen
from judgelake.judges.judge import Judge
from judgelake.lake import compaction
from judgelake.lake.current import Connection, attach, snapshot, visible_files
from judgelake.wording.notes import say, warn
from judgelake.wording.tables import printable
from judgelake.workspace import Workspace


@dataclass(frozen=True)
class Judged:
    """One judge's new calls in a run. `spent` is in US dollars, and leaves out the calls of unknown cost."""

    judge: str
    calls: int
    by_status: Mapping[str, int]
    spent: float
    unpriced_calls: int


def records_of(tallies: Mapping[str, Tally]) -> list[Judged]:
    return [Judged(name, t.statuses.total(), dict(+t.statuses), t.spent, t.unpriced) for name, t in tallies.items()]


def judge(workspace: Workspace, judges: Sequence[Judge], selection: Selection, terms: runs.Terms) -> dict[str, Tally]:
    with runs.started(workspace, judges, "judge", terms) as run:
        for wave in waves(judges):
            with batching.office(run, wave, terms.in_batches) as office:
                office.collect()
                fill(run, wave, selection, office)
                while terms.in_batches and terms.waits and office.is_busy:
                    office.wait()
                    fill(run, office.judges, selection, office, is_repeat=True)
                office.report()
    compaction.tidy(workspace.lake)
    return run.tallies


def waves(judges: Sequence[Judge]) -> list[list[Judge]]:
    """Judges that could make the very same call take turns, so that the second finds the first one's calls."""
    turns: list[list[Judge]] = []
    for one in judges:
        wave = next((wave for wave in turns if not any(_may_share_calls(one, other) for other in wave)), None)
        if wave is None:
            turns.append(wave := [])
        wave.append(one)
    return turns


def _may_share_calls(one: Judge, other: Judge) -> bool:
    return one.fingerprint == other.fingerprint and not _wordings(one).isdisjoint(_wordings(other))


def _wordings(judge: Judge) -> set[str | None]:
    return {question.text for question in judge.rubric.questions}


def fill(
    run: runs.Run, judges: Sequence[Judge], selection: Selection, office: Office | None = None, is_repeat: bool = False
) -> None:
    """Read what is saved, and call for what is not: directly, or through the `office` for batches."""
    with snapshot(run.lake, planning.MEMORY) as con, chosen(con, selection) as subjects:
        plans = [Plan(con, subjects, judge, selection.samples or judge.config.samples) for judge in judges]
        if not is_repeat:
            _check(run, con, subjects, plans)
        run.register(con, [plan.judge for plan in plans if plan.planned], subjects.datasets)
        counts = {plan.judge.name: plan.calls for plan in plans if not (office and office.takes(plan.judge))}
        number = run.number({"calls": counts}) if any(plan.free or plan.calls for plan in plans) else 0
        for plan in plans:
            if plan.free:
                plan.serve_saved(run.lake, number, run.next_seq())
        direct = [plan for plan in (office.send(con, plans) if office else plans) if not run.has_stopped(plan.judge)]
        run.call([plan.work() for plan in direct])
        repeating = [plan for plan in direct if plan.unpaid > plan.calls]
        if repeating and not run.cannot_save:
            attach(con, run.lake, visible_files(run.lake))
            for plan in repeating:
                plan.serve_repeats(run.lake, number, run.next_seq())


def _check(run: runs.Run, con: Connection, subjects: Subjects, plans: Sequence[Plan]) -> None:
    if subjects.without_content:
        say(f"{subjects.without_content:,} pairs lack their prompt, responses or images, and are not sent to judges.")
    for plan in plans:
        if plan.calls:
            run.check(plan.judge)
            plan.check_inputs()
        elif not plan.in_batches:
            say(printable(f"{plan.judge.name}: {_nothing_to_call(plan)}"))
        for warning in repaying.warnings_for(con, plan):
            warn(warning)


def read_saved(run: runs.Run, judges: Sequence[Judge], selection: Selection) -> list[Estimate]:
    """Write the readings that saved calls give, and make no call. Returns what the rest would cost."""
    with snapshot(run.lake, planning.MEMORY) as con, chosen(con, selection) as subjects:
        plans = [Plan(con, subjects, judge, selection.samples or judge.config.samples) for judge in judges]
        run.register(con, judges, subjects.datasets)
        for plan in plans:
            if plan.free:
                plan.serve_saved(run.lake, run.number(), run.next_seq())
        return [of_plan(con, plan) for plan in plans]


def _nothing_to_call(plan: Plan) -> str:
    if not plan.planned:
        subjects = {"pairwise": "pairs", "pointwise": "responses", "listwise": "candidates"}[plan.judge.rubric.mode]
        return f"no {subjects} with content to judge."
    return f"no calls are missing{f'; {plan.free:,} readings needed none' if plan.free else ''}."
