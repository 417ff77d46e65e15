"""The labelled pairs that a judge is shown as worked examples."""

import json
from dataclasses import replace
from typing import Any

from judgelake.content import Content
from judgelake.errors import InputError, suggest
from judgelake.judges.examples import Example
from judgelake.judges.judge import Judge
from judgelake.lake import lookup, saved_settings
from judgelake.lake.current import Connection, fetch, snapshot
from judgelake.lake.datasets import one_of
from judgelake.lake.holdout import is_held_out
from judgelake.workspace import Workspace


def with_examples(workspace: Workspace, judge: Judge) -> Judge:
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
    datasets = {pair["dataset"] for pair in pairs}
    if len(datasets) > 1:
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
