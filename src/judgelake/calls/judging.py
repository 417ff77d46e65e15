"""Bring judges up to date on a selection, paying only for what is missing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from judgelake.calls import plan as planning
from judgelake.calls import repaying
from judgelake.calls import run as runs
from judgelake.calls.dispatch import Tally
from judgelake.calls.plan import Plan
from judgelake.calls.selection import Selection
from judgelake.calls.subjects import chosen
from judgelake.judges.judge import Judge
from judgelake.lake import compaction
from judgelake.lake.current import attach, snapshot, visible_files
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
            fill(run, wave, selection)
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


def fill(run: runs.Run, judges: Sequence[Judge], selection: Selection) -> None:
    with snapshot(run.lake, planning.MEMORY) as con, chosen(con, selection) as subjects:
        if subjects.without_content:
            say(
                f"{subjects.without_content:,} pairs lack their prompt, responses or images, "
                "and are not sent to judges."
            )
        plans = [Plan(con, subjects, judge, selection.samples or judge.config.samples) for judge in judges]
        for plan in plans:
            if plan.calls:
                run.check(plan.judge)
                plan.check_inputs()
            else:
                say(printable(f"{plan.judge.name}: {_nothing_to_call(plan)}"))
            for warning in repaying.warnings_for(con, plan):
                warn(warning)
        run.register(con, [plan.judge for plan in plans if plan.planned], subjects.datasets)
        if not any(plan.free or plan.calls for plan in plans):
            return
        number = run.number({"calls": {plan.judge.name: plan.calls for plan in plans}})
        for plan in plans:
            if plan.free:
                plan.serve_saved(run.lake, number)
        run.call([plan.work() for plan in plans])
        repeating = [plan for plan in plans if plan.unpaid > plan.calls]
        if repeating and not run.cannot_save:
            attach(con, run.lake, visible_files(run.lake))
            for plan in repeating:
                plan.serve_repeats(run.lake, number)


def _nothing_to_call(plan: Plan) -> str:
    if not plan.planned:
        subjects = {"pairwise": "pairs", "pointwise": "responses", "listwise": "candidates"}[plan.judge.rubric.mode]
        return f"no {subjects} with content to judge."
    return f"no calls are missing{f'; {plan.free:,} readings needed none' if plan.free else ''}."
