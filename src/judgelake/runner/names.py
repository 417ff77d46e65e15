"""The one way from any spelling of a name to judges, for every command."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from judgelake.errors import InputError, suggest
from judgelake.judges import restoring
from judgelake.judges.config import JudgeConfig, PromptedConfig
from judgelake.judges.judge import Judge
from judgelake.judges.kinds import function, weighted_sum
from judgelake.judges.kinds.python import CodeConfig
from judgelake.judges.registry import BUILT_IN
from judgelake.judges.rubric import PROMPT_VERSION
from judgelake.lake import saved_settings
from judgelake.lake.current import Connection, fetch, snapshot
from judgelake.lake.datasets import RECORDED_RUNS
from judgelake.lake.schema import IMPORTED, JUDGES
from judgelake.runner import code_versions, strategies
from judgelake.runner.examples import with_examples
from judgelake.runner.strategies import Strategy
from judgelake.wording.notes import warn
from judgelake.workspace import Workspace

PREVIOUS = "previous"
# Settings that are handed over in Python, by name.
Given = Mapping[str, JudgeConfig]
Row = Mapping[str, Any]
# Being used in training is no measurement, so it makes no version current.
_VERSIONS = f"""
    select judges.* from lake.judges left join (
        select judge, judge_version, bool_or(has_worked) as has_worked, min(versions_ago) as versions_ago
        from lake.dataset_judges where judge = $1 and dataset not in ({RECORDED_RUNS}) group by all
    ) using (judge, judge_version)
    where judge = $1 order by has_worked is not true, versions_ago > 0, run desc"""


@dataclass(frozen=True)
class Named:
    """What a name stands for. `judges` has each of the strategy's, as that spells it."""

    name: str
    strategy: Strategy
    judges: dict[str, Judge]


def resolve(workspace: Workspace, name: str, given: Given | None = None, as_measured: bool = False) -> Named:
    """Take "big", "big@previous", "mini>big", "a+b", "mini*5", or a name that only the lake knows.

    A plain name means the judge as the settings describe it today or, with `as_measured`, its measured version.
    """
    given = given or {}
    known = {*given, *workspace.settings.judges, *BUILT_IN}
    if name in known and not as_measured:
        return Named(name, Strategy("single", (name,)), {name: _as_configured(workspace, name, given)})
    with snapshot(workspace.lake, tables=[JUDGES]) as con:
        recorded = {row["judge"] for row in fetch(con, "select judge from lake.judges")}
    strategy = strategies.parse(name, known | recorded)
    judges = {}
    for member in strategy.judges:
        if member in known and not as_measured:
            judges[member] = _as_configured(workspace, member, given)
        else:
            judges[member] = _as_recorded(workspace, member, given)
    return Named(name, strategy, judges)


def judges_to_run(workspace: Workspace, names: Sequence[str], given: Given | None = None) -> list[Judge]:
    """Each judge that these names need, once, with as many samples as any of them asks for."""
    judges: dict[str, Judge] = {}
    for name in names:
        named = resolve(workspace, name, given)
        members = [each for judge in named.judges.values() for each in judge.members if each.version != IMPORTED]
        for judge in (*members, *named.judges.values()):
            earlier = judges.get(judge.name, judge)
            if earlier.version != judge.version:
                raise InputError(f'two versions of "{judge.name}" are named. Run them one at a time.')
            samples = max(earlier.config.samples, named.strategy.samples or 1)
            judges[judge.name] = replace(earlier, config=earlier.config.model_copy(update={"samples": samples}))
    return list(judges.values())


def one_judge(workspace: Workspace, name: str) -> Judge:
    first, *others = resolve(workspace, name).judges.values()
    if others:
        raise InputError(f'"{name}" is several judges. Name one of them.')
    return first


def writer(workspace: Workspace, name: str) -> Judge:
    """A judge that is asked for text, and not for verdicts."""
    judge = one_judge(workspace, name)
    if not isinstance(judge.config, PromptedConfig) or judge.config.saves_probabilities:
        raise InputError(f'"{name}" cannot write text. Name an openai, anthropic or gemini item of judgelake.toml.')
    return judge


def recorded_version(con: Connection, name: str) -> dict[str, Any] | None:
    """The lake's row for NAME, NAME@VERSION or NAME@previous. None if no such judge has run."""
    if rows := fetch(con, _VERSIONS, [name]):
        return rows[0]
    judge, _, version = name.rpartition("@")
    if not (rows := fetch(con, _VERSIONS, [judge])):
        return None
    known = {PREVIOUS: rows[1]} if len(rows) > 1 else {}
    for row in reversed(rows):
        known[json.loads(row["settings"]).get("version") or row["judge_version"]] = row
    known |= {row["judge_version"]: row for row in rows}
    if version not in known:
        raise InputError(f'"{judge}" has no version "{version}". {suggest(version, known)}')
    return known[version]


def _as_configured(workspace: Workspace, name: str, given: Given, may_ask: bool = True) -> Judge:
    """With the built-in prompts that this lake began with."""
    config = given.get(name) or workspace.settings.judge(name)
    if isinstance(config, CodeConfig):
        config = code_versions.identified(workspace, name, config, may_ask)
    if isinstance(config, weighted_sum.Config):
        members = tuple(_member(workspace, name, member, given, may_ask) for member in config.members)
        return _sum_of(Judge.of(name, config, workspace.root), members)
    prompt_version = saved_settings.load(workspace.lake).get(saved_settings.PROMPTS, PROMPT_VERSION)
    return with_examples(workspace, Judge.of(name, config, workspace.root, prompt_version))


def _as_recorded(workspace: Workspace, name: str, given: Given) -> Judge:
    with snapshot(workspace.lake) as con:
        row = recorded_version(con, name)
    if row is None or row["kind"] == IMPORTED:
        return _as_configured(workspace, name, given)
    own_name, is_pinned = row["judge"], name != row["judge"]
    if own_name in given and not is_pinned:
        judge = _as_configured(workspace, name, given, may_ask=False)
    else:
        judge = _made_again(workspace, row, given, is_pinned)
    if judge.version != row["judge_version"]:
        if is_pinned:
            raise InputError(f'the code of "{own_name}" has changed since "{name}". Put that code back to use it.')
        warn(f'"{name}" has changed since it was measured. It is loaded as it is now, as a version of its own.')
    return replace(judge, is_pinned=is_pinned)


def _made_again(workspace: Workspace, row: Row, given: Given, is_pinned: bool) -> Judge:
    """Today's settings are used if they describe that version, since they hold today's prices and limits."""
    name = row["judge"]
    if row["kind"] == "function":
        return _as_configured(workspace, name, given if name in given else _handed_over(name), may_ask=False)
    if row["kind"] == "sum":
        judge = restoring.restored(row)
        versions = json.loads(row["settings"])["member_versions"]
        spellings = (each if version == IMPORTED else f"{each}@{version}" for each, version in versions.items())
        return _sum_of(judge, tuple(_member(workspace, name, each, given, may_ask=False) for each in spellings))
    today = None
    with suppress(InputError):
        today = _as_configured(workspace, name, given, may_ask=False)
    if (
        today
        and today.version == row["judge_version"]
        and row["ordered_rubric"] in (None, today.row()["ordered_rubric"])
    ):
        return today
    if today and restoring.lacks_options(row) and not is_pinned:
        return today
    judge = restoring.restored_for_use(row)
    if isinstance(judge.config, CodeConfig):
        judge = replace(judge, config=code_versions.identified(workspace, name, judge.config, may_ask=False))
    elif judge.version != row["judge_version"]:
        raise InputError(f'"{name}" has changed since it was measured. Measure it again.')
    if today and not is_pinned and judge.version == row["judge_version"]:
        warn(f'The settings of "{name}" have changed since it was measured. The measured version is loaded.')
    return judge


def _member(workspace: Workspace, of: str, name: str, given: Given, may_ask: bool) -> Judge:
    config = given.get(name) or workspace.settings.judges.get(name)
    if isinstance(config, weighted_sum.Config):
        raise InputError(f'"{of}" has the member "{name}", which is a sum itself. List its members instead.')
    if config or name in BUILT_IN:
        member = _as_configured(workspace, name, given, may_ask)
    else:
        member = _as_imported(workspace, name) or _as_recorded(workspace, name, given)
    if member.rubric.mode != "pointwise" or member.members:
        raise InputError(
            f'"{of}" adds up scores, and its member "{name}" gives none of its own. Name a pointwise judge.'
        )
    return member


def _as_imported(workspace: Workspace, name: str) -> Judge | None:
    """It can be added up where its scores are saved, and cannot be called."""
    with snapshot(workspace.lake, tables=[JUDGES]) as con:
        rows = fetch(con, "from lake.judges where judge = ? and kind = ?", [name, IMPORTED])
    if not rows:
        return None
    weights = {
        each["criterion"]: each["weight"] for each in json.loads(rows[0]["criteria"] or "[]") if each.get("weight")
    }
    config = JudgeConfig.model_validate({"kind": IMPORTED, "mode": rows[0]["mode"], "weights": weights})
    return Judge.of(name, config, workspace.root)


def _sum_of(judge: Judge, members: tuple[Judge, ...]) -> Judge:
    versions = {member.name: member.version for member in members}
    weights = dict(zip(versions, getattr(judge.config, "members", {}).values(), strict=True))
    config = judge.config.model_copy(update={"members": weights, "member_versions": versions})
    return replace(judge, config=config, members=members)


def _handed_over(name: str) -> Given:
    """The lake cannot hold a function. Its state is read anew, since a value that it uses may have changed."""
    if name not in function.HANDED_OVER:
        raise InputError(f'"{name}" is a Python function. Hand it over, as in judges={{"{name}": the_function}}.')
    return {name: function.config_of(name, function.HANDED_OVER[name])}
