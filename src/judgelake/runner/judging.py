"""Bring judges up to date on a selection of the lake's data, paying only for what is missing."""

from collections.abc import Sequence

from judgelake.judges import extras
from judgelake.judges.judge import Judge
from judgelake.lake import compaction
from judgelake.lake.current import Connection, snapshot
from judgelake.runner import repaying, sums
from judgelake.runner.batches import BatchExecutor, open_batches
from judgelake.runner.estimate import Estimate, estimate_of
from judgelake.runner.items import Item
from judgelake.runner.judgment import Judgment
from judgelake.runner.plan import Plan, State
from judgelake.runner.progress import Tally
from judgelake.runner.readings import existing_readings, write_readings
from judgelake.runner.runner import Questions, Runner, RunOptions, Shipment, open_runner, waves
from judgelake.runner.selection import Selection
from judgelake.runner.stored_items import StoredItems, extras_of, selected
from judgelake.wording.figures import counted
from judgelake.wording.notes import say, warn
from judgelake.wording.tables import printable
from judgelake.workspace import Workspace

_NEED_NO_CALL = (State.SAVED, State.NOT_TAKEN)
_SUBJECTS = {"pairwise": "pairs", "pointwise": "responses", "listwise": "candidates"}


def judge(workspace: Workspace, judges: Sequence[Judge], selection: Selection, options: RunOptions) -> dict[str, Tally]:
    with open_runner(workspace, judges, "judge", options) as runner:
        for wave in waves([each for each in judges if not each.members]):
            with open_batches(runner, wave, options.in_batches) as batches:
                batches.collect()
                fill(runner, wave, selection, batches)
                while options.in_batches and options.waits and batches.is_busy:
                    batches.wait()
                    fill(runner, batches.unfinished, selection, batches, is_repeat=True)
                batches.report()
        add_up(runner, judges, selection)
    compaction.tidy(workspace.lake)
    return runner.tallies


def fill(
    runner: Runner,
    judges: Sequence[Judge],
    selection: Selection,
    batches: BatchExecutor | None = None,
    is_repeat: bool = False,
) -> None:
    """Read the replies that are saved, and send the requests that are not: directly, or in batches."""
    with selected(runner.lake, selection) as stored:
        con, plans = stored.con, _plans(runner, stored, judges)
        if not is_repeat:
            _check(runner, stored, plans)
        runner.register(con, [plan.judge for plan in plans if plan.planned], stored.datasets)
        if any(plan.calls() or plan.count(*_NEED_NO_CALL) for plan in plans):
            direct = [plan for plan in plans if not (batches and batches.takes(plan.judge))]
            runner.number({"calls": {plan.judge.name: plan.calls() for plan in direct}})
        _write(runner, con, plans, *_NEED_NO_CALL)
        shipments = batches.send(con, plans) if batches else [Shipment.of(plan) for plan in plans]
        runner.send(shipments)
        if not runner.cannot_save:
            _write(runner, con, [each.plan for each in shipments], State.REPEAT)


def add_up(runner: Runner, judges: Sequence[Judge], selection: Selection) -> None:
    """Write the scores of the weighted sums among these, from their members' saved scores."""
    for judge in (each for each in judges if each.members and not runner.cannot_save):
        with selected(runner.lake, selection) as stored:
            runner.register(stored.con, [judge], stored.datasets)
            count = sums.write_sum(runner, stored, judge)
        say(printable(f"{judge.name}: added up for {counted(count, 'response')}, with no call of its own."))


def read_saved(runner: Runner, judges: Sequence[Judge], selection: Selection) -> list[Estimate]:
    """Write the readings that saved replies give, and make no call. Returns what the rest would cost."""
    with selected(runner.lake, selection) as stored:
        plans = _plans(runner, stored, judges)
        runner.register(stored.con, judges, stored.datasets)
        _write(runner, stored.con, plans, *_NEED_NO_CALL)
        return [estimate_of(stored.con, plan) for plan in plans]


def judge_items(runner: Runner, questions: Questions) -> list[list[list[Judgment]]]:
    """Check and register the judges, and ask them about items that are no part of a dataset."""
    asked = [(member, items) for one, items in questions for member in sums.callable_members(one)]
    with snapshot(runner.lake) as con:
        for one, items in asked:
            check_items(con, one, items)
        runner.register(con, list({one.name: one for one, _ in (*asked, *questions)}.values()), ())
    answers, found = iter(runner.judge(asked)), []
    for one, _ in questions:
        if one.members:
            by_member = [next(answers) for _ in one.members]
            found.append([_summed_samples(one, of_item) for of_item in zip(*by_member, strict=True)])
        else:
            found.append(next(answers))
    return found


def _summed_samples(judge: Judge, by_member: Sequence[Sequence[Judgment]]) -> list[Judgment]:
    return [sums.summed(judge, of_sample) for of_sample in zip(*by_member, strict=True)]


def check_items(con: Connection, judge: Judge, items: Sequence[Item]) -> None:
    extras.check(judge, (item.subject for item in items), extras_of(con, [*{item.dataset for item in items}]))


def _plans(runner: Runner, stored: StoredItems, judges: Sequence[Judge]) -> list[Plan]:
    return [runner.plan(judge, stored.items_for(judge), existing_readings(stored.con, judge)) for judge in judges]


def _write(runner: Runner, con: Connection, plans: Sequence[Plan], *states: State) -> None:
    for plan in plans:
        if plan.count(*states):
            write_readings(con, runner.lake, runner.number(), runner.next_seq(), plan, *states)


def _check(runner: Runner, stored: StoredItems, plans: Sequence[Plan]) -> None:
    for remark in stored.remarks():
        say(remark)
    for plan in plans:
        if plan.calls():
            runner.check(plan.judge)
            stored.check_for(plan.judge)
        elif not plan.count(State.IN_A_BATCH):
            say(printable(f"{plan.judge.name}: {_nothing_to_call(plan)}"))
        for warning in repaying.warnings_for(stored.con, runner.lake, plan):
            warn(warning)


def _nothing_to_call(plan: Plan) -> str:
    if not plan.planned:
        return f"no {_SUBJECTS[plan.judge.rubric.mode]} with content to judge."
    if free := plan.count(*_NEED_NO_CALL):
        return f"no calls are missing; {free:,} readings needed none."
    return "no calls are missing."
