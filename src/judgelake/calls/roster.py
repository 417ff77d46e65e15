"""The judges that a name stands for: in the settings, or as the lake recorded them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from judgelake.calls import functions
from judgelake.content import Content
from judgelake.errors import InputError, suggest
from judgelake.judges import restoring
from judgelake.judges.config import JudgeConfig, PromptedConfig
from judgelake.judges.examples import Example
from judgelake.judges.judge import Judge
from judgelake.judges.kinds import function
from judgelake.judges.registry import BUILT_IN
from judgelake.judges.rubric import PROMPT_VERSION
from judgelake.lake import lookup, saved_settings
from judgelake.lake.current import Connection, fetch, snapshot
from judgelake.lake.datasets import one_of
from judgelake.lake.holdout import is_held_out
from judgelake.workspace import Workspace

PREVIOUS = "previous"


def configured(workspace: Workspace, names: Sequence[str]) -> list[Judge]:
    """As the settings describe them. One that they lack, such as one made in Python, is run as the lake recorded it."""
    return [
        _only_recorded(workspace, name) or from_configs(workspace, {name: workspace.settings.judge(name)})[0]
        for name in names
    ]


def _only_recorded(workspace: Workspace, name: str) -> Judge | None:
    if name in workspace.settings.judges or name in BUILT_IN:
        return None
    with snapshot(workspace.lake) as con:
        rows = versions_of(con, name)
    return restoring.restored_for_use(rows[0]) if rows and restoring.can_restore(rows[0]) else None


def writer(workspace: Workspace, name: str) -> Judge:
    """A judge that is asked for text, and not for verdicts."""
    [judge] = configured(workspace, [name])
    if not isinstance(judge.config, PromptedConfig) or getattr(judge.config, "read", "reply") != "reply":
        raise InputError(f'"{name}" cannot write text. Name an openai, anthropic or gemini item of judgelake.toml.')
    return judge


def from_configs(workspace: Workspace, configs: Mapping[str, JudgeConfig]) -> list[Judge]:
    """With the built-in prompts that this lake began with."""
    version = saved_settings.load(workspace.lake).get(saved_settings.PROMPTS, PROMPT_VERSION)
    judges = []
    for name, config in configs.items():
        known = functions.identified(workspace.lake, config) if isinstance(config, function.Config) else config
        judges.append(_with_examples(workspace, Judge.of(name, known, workspace.root, version)))
    return judges


def versions_of(con: Connection, name: str) -> list[dict[str, Any]]:
    """Rows of the lake's `judges`: first those with a usable reading, the latest first."""
    query = """
        select judges.* from lake.judges left join (
            select judge, judge_version, bool_or(has_worked) as has_worked, min(versions_ago) as versions_ago
            from lake.dataset_judges where judge = $1 group by all
        ) using (judge, judge_version)
        where judge = $1 order by has_worked is not true, versions_ago > 0, run desc"""
    return fetch(con, query, [name])


def recorded(con: Connection, name: str) -> dict[str, Any] | None:
    """The row for NAME, NAME@VERSION or NAME@previous. None if no such judge has run."""
    if rows := versions_of(con, name):
        return rows[0]
    judge, _, version = name.rpartition("@")
    if not (rows := versions_of(con, judge)):
        return None
    named = {json.loads(row["settings"]).get("version") or row["judge_version"]: row for row in reversed(rows)}
    known = {**({PREVIOUS: rows[1]} if rows[1:] else {}), **named, **{row["judge_version"]: row for row in rows}}
    if version not in known:
        raise InputError(f'"{judge}" has no version "{version}". {suggest(version, known)}')
    return known[version]


def _with_examples(workspace: Workspace, judge: Judge) -> Judge:
    wanted = getattr(judge.config, "examples", 0)
    if not wanted:
        return judge
    try:
        if judge.rubric.mode != "pairwise":
            raise InputError("they are labelled pairs, and need a pairwise judge.")
        return replace(judge, examples=_examples(workspace, wanted, getattr(judge.config, "examples_from", None)))
    except InputError as error:
        raise InputError(f'judge "{judge.name}": "examples": {error}') from None


def _examples(workspace: Workspace, wanted: int | list[str], dataset: str | None) -> tuple[Example, ...]:
    with snapshot(workspace.lake) as con:
        if isinstance(wanted, int) and (earlier := _drawn_before(con, wanted, dataset)):
            return earlier
        pairs = fetch(
            con,
            f"""select dataset, pair_id, prompt_id, response_a_id, response_b_id, label,
                {is_held_out(saved_settings.load(workspace.lake))} as is_held_out
            from lake.dataset_pairs
            join (select dataset, prompt_id, content_hash from lake.prompts where content_hash is not null)
                using (dataset, prompt_id)
            where label is not null and coalesce(dataset = $1, true)
                and (list_contains($2::text[], pair_id) or ($2 is null and label != 'tie' and not is_held_out))
            qualify row_number() over (partition by dataset order by md5('example ' || pair_id)) <= 100
            order by md5('example ' || pair_id)""",
            [dataset, None if isinstance(wanted, int) else wanted],
        )
    if len(datasets := {pair["dataset"] for pair in pairs}) > 1:
        raise InputError(f'several datasets have such pairs. Name one in "examples_from". {suggest("", datasets)}')
    chosen = _chosen(pairs, wanted)
    return tuple(_example(workspace, one_of(datasets, None), pair, number) for number, pair in enumerate(chosen))


def _drawn_before(con: Connection, count: int, dataset: str | None) -> tuple[Example, ...]:
    """A draw is made once. If it followed the data as that grew, every call would be paid for again."""
    for row in fetch(con, "select settings from lake.judges order by run"):
        settings = json.loads(row["settings"])
        if (settings.get("examples"), settings.get("examples_from")) == (count, dataset):
            return tuple(map(Example.from_json, settings["worked_examples"]))
    return ()


def _chosen(pairs: list[dict[str, Any]], wanted: int | list[str]) -> list[dict[str, Any]]:
    if isinstance(wanted, int):
        if len(pairs) < wanted:
            raise InputError(f"the lake has only {len(pairs)} pairs with a given label and content. Ingest some first.")
        return pairs[:wanted]
    by_id = {pair["pair_id"]: pair for pair in pairs}
    for pair_id in wanted:
        if pair_id not in by_id:
            raise InputError(f'the lake has no pair "{pair_id}" with a given label and content.')
        if by_id[pair_id]["is_held_out"]:
            raise InputError(f'the pair "{pair_id}" is held out. Choose another.')
    return [by_id[pair_id] for pair_id in wanted]


def _example(workspace: Workspace, dataset: str, pair: dict[str, Any], number: int) -> Example:
    """The better response changes sides from one example to the next, so that they teach no position."""
    ids = [pair["response_a_id"], pair["response_b_id"]]
    prompt, responses = lookup.contents(workspace.lake, dataset, pair["prompt_id"], ids)
    verdict = pair["label"] if pair["label"] == "tie" else "AB"[number % 2]
    first, second = (responses.get(each, Content()) for each in (ids if verdict == pair["label"] else ids[::-1]))
    return Example(pair["pair_id"], prompt, first, second, verdict)
