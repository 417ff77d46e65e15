"""Read saved replies again, with today's rules and patterns. No call is made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

from judgelake.errors import InputError, suggest
from judgelake.judges.judge import Judge
from judgelake.judges.registry import BUILT_IN
from judgelake.judges.restoring import can_restore, restored
from judgelake.lake.current import Connection, fetch, scalar, snapshot
from judgelake.lake.schema import IMPORTED
from judgelake.runner.imported import reread_imported
from judgelake.runner.names import one_judge
from judgelake.runner.plan import State
from judgelake.runner.readings import write_readings
from judgelake.runner.runner import RunOptions, open_runner
from judgelake.runner.selection import Selection
from judgelake.runner.stored_items import selected
from judgelake.workspace import Workspace

_SAMPLES = """
    select coalesce(max(sample), 0) + 1 from (
        select judge, sample from history.judgments union all
        select judge, sample from history.scores union all
        select judge, sample from history.choices
    ) where judge = ? and sample < 1000"""


@dataclass(frozen=True)
class Reparsed:
    """`changed` is known only for an imported judge."""

    judge: str
    replies: int
    changed: int | None = None


def reparse(workspace: Workspace, names: Sequence[str]) -> list[Reparsed]:
    workspace.verify_lake()
    with snapshot(workspace.lake, "1GB") as con:
        kinds = dict(con.execute("select judge, kind from lake.latest_judges").fetchall())
        for name in names:
            if name not in kinds:
                raise InputError(f'the lake has no judge "{name}". {suggest(name, kinds)}')
        return [
            Reparsed(name, *reread_imported(con, workspace.lake, name))
            if kinds[name] == IMPORTED
            else Reparsed(name, _reparse_own(con, workspace, name))
            for name in names or sorted(kinds)
        ]


def _reparse_own(con: Connection, workspace: Workspace, name: str) -> int:
    """The version in the settings, wherever it has calls; and each other version, where it is the current one."""
    replies, latest = 0, None
    if name in workspace.settings.judges or name in BUILT_IN:
        latest = one_judge(workspace, name)
        replies += _reread(con, workspace, latest, _all_datasets(con), takes_over=True)
    current = """
        select judges.*, datasets from lake.judges join (
            select judge, judge_version, list(dataset) as datasets from lake.dataset_judges
            where judge = ? and versions_ago = 0 group by all
        ) using (judge, judge_version)"""
    for row in filter(can_restore, fetch(con, current, [name])):
        if not (latest and latest.version == row["judge_version"]):
            replies += _reread(con, workspace, restored(row), row["datasets"], takes_over=False)
    return replies


def _all_datasets(con: Connection) -> list[str]:
    return [row["dataset"] for row in fetch(con, "select distinct dataset from lake.prompts")]


def _reread(con: Connection, workspace: Workspace, judge: Judge, datasets: list[str], takes_over: bool) -> int:
    if judge.config.kind == "sum":
        return 0
    selection = Selection(datasets, samples=scalar(con, _SAMPLES, [judge.name]))
    with (
        open_runner(workspace, [judge], "reparse", RunOptions(_no_calls)) as runner,
        selected(workspace.lake, selection) as stored,
    ):
        plan = runner.plan(judge, stored.items_for(judge))
        if plan.count(State.SAVED):
            if takes_over:
                runner.register(con, [judge], plan.datasets_with(State.SAVED))
            write_readings(stored.con, runner.lake, runner.number(), 1, plan, State.SAVED, State.NOT_TAKEN)
        return plan.count(State.SAVED)


def _no_calls(_: object) -> NoReturn:
    raise AssertionError("reading again makes no call")
