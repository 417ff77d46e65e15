"""Finding the very judges that were measured under a name."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from judgelake.calls import roster
from judgelake.calls.subjects import extras_of
from judgelake.errors import InputError, suggest
from judgelake.judges import extras, restoring
from judgelake.judges.config import JudgeConfig
from judgelake.judges.judge import Judge
from judgelake.judges.kinds import function
from judgelake.lake.current import Connection, scalar, snapshot
from judgelake.lake.schema import IMPORTED
from judgelake.serving import strategy
from judgelake.serving.strategy import Strategy
from judgelake.wording.notes import warn
from judgelake.workspace import Workspace

_MEASURED_ON = """
    select dataset, list(distinct task) from lake.prompts
    semi join (from lake.dataset_judges where judge = ? and judge_version = ?) using (dataset) group by all"""


@dataclass(frozen=True)
class Member:
    """`tasks` are those that it was measured on. `optional` are the extras that only some of those prompts had."""

    judge: Judge
    tasks: list[str]
    optional: set[str]

    @cached_property
    def usual_task(self) -> str:
        """The task decides the prompt. It need not be named if all that the judge was measured on share one."""
        if len({str(self.judge.questions(task)) for task in self.tasks}) > 1:
            raise InputError(
                f'"{self.judge.name}" was measured with a prompt for each task. Give task=, or a column "task". '
                f"{suggest('', self.tasks)}"
            )
        return next(iter(self.tasks or self.judge.config.tasks or ()), "general")


@dataclass(frozen=True)
class Lineup:
    name: str
    strategy: Strategy
    members: dict[str, Member]


def lineup_for(workspace: Workspace, name: str, given: Mapping[str, JudgeConfig]) -> Lineup:
    with snapshot(workspace.lake) as con:
        recorded = [judge for (judge,) in con.execute("select judge from lake.judges").fetchall()]
        parsed = strategy.parse(name, {*recorded, *workspace.settings.judges, *given})
        members = {each: _member(con, measured(workspace, con, each, given)) for each in parsed.judges}
    if listwise := [each for each, member in members.items() if member.judge.rubric.mode == "listwise"]:
        raise InputError(f'"{listwise[0]}" picks from a list. Load a pairwise or a pointwise judge.')
    return Lineup(name, parsed, members)


def measured(workspace: Workspace, con: Connection, name: str, given: Mapping[str, JudgeConfig]) -> Judge:
    """Today's settings are used if they describe that version, since they hold today's prices and limits."""
    row = roster.recorded(con, name)
    if name in given:
        return _as_it_is(workspace, name, given[name], row)
    if row is None or row["kind"] == IMPORTED:
        return roster.configured(workspace, [name])[0]
    if row["kind"] == "function":
        return _handed_over(workspace, name, row)
    with suppress(InputError):
        [today] = roster.configured(workspace, [row["judge"]])
        if today.version == row["judge_version"] and row["ordered_rubric"] in (None, today.row()["ordered_rubric"]):
            return today
        if name == row["judge"]:
            warn(f'The settings of "{name}" have changed since it was measured. The measured version is loaded.')
    judge = restoring.restored_for_use(row)
    if judge.version != row["judge_version"]:
        raise InputError(f'"{name}" has changed since it was measured. Measure it again.')
    return judge


def _handed_over(workspace: Workspace, name: str, row: Mapping[str, Any]) -> Judge:
    """Its state is read anew, since a value that it uses may have changed."""
    own_name = row["judge"]
    if own_name not in function.HANDED_OVER:
        raise InputError(f'"{name}" is a Python function. Hand it over, as in judges={{"{own_name}": the_function}}.')
    config = function.config_of(own_name, function.HANDED_OVER[own_name])
    judge = _as_it_is(workspace, own_name, config, row)
    if name != own_name and judge.version != row["judge_version"]:
        raise InputError(f'"{name}" is a Python function, and not the one that was last handed over as "{own_name}".')
    return judge


def _as_it_is(workspace: Workspace, name: str, config: JudgeConfig, row: Mapping[str, Any] | None) -> Judge:
    if isinstance(config, function.Config) and config.unseen and not config.version and row:
        # Nothing is about to be bought again, so there is no need to ask.
        [judge] = roster.from_configs(workspace, {name: config.model_copy(update={"price_per_call": None})})
        return Judge(name, judge.config.model_copy(update={"price_per_call": config.price_per_call}), judge.rubric)
    [judge] = roster.from_configs(workspace, {name: config})
    if row and judge.version != row["judge_version"]:
        warn(f'"{name}" has changed since it was measured. It is loaded as it is now, as a version of its own.')
    return judge


def _member(con: Connection, judge: Judge) -> Member:
    found = dict(con.execute(_MEASURED_ON, [judge.name, judge.version]).fetchall())
    tasks = sorted({task for own in found.values() for task in own if task in (judge.config.tasks or own)})
    used = extras.used_by(judge)
    had = used.intersection(extras_of(con, list(found))) if used else set()
    return Member(judge, tasks, {name for name in had if _is_lacked(con, list(found), name)})


def _is_lacked(con: Connection, datasets: list[str], extra: str) -> bool:
    has_it = "if($2 = 'reference', len(reference) > 0, list_contains(json_keys(metadata), $2[10:]))"
    query = f"select bool_or({has_it} is not true) from lake.prompts where list_contains($1::text[], dataset)"
    return bool(scalar(con, query, [datasets, extra]))
