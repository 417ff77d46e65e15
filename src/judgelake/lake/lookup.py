"""The long text that facts leave out, fetched from the lake for a few ids."""

from collections.abc import Iterable, Sequence
from typing import Any

from judgelake.content import Content, from_parts
from judgelake.lake.current import Connection, current_rows, fetch, literal, snapshot
from judgelake.lake.schema import CALLS, PROBES, PROMPTS, RESPONSES, Table
from judgelake.lake.store import Lake


def _current(table: Table, condition: str) -> str:
    """The condition is on the grain, so applying it first changes nothing but the time taken."""
    return f"({current_rows(table, f'(from history.{table.name} where {condition})')})"


def contents(
    lake: Lake, dataset: str, prompt_id: str, response_ids: Sequence[str]
) -> tuple[Content, dict[str, Content]]:
    prompts, responses = contents_by_id(lake, dataset, [prompt_id], response_ids)
    return prompts.get(prompt_id, Content()), responses


def rows_of(
    lake: Lake, dataset: str, prompt_id: str, response_ids: Sequence[str]
) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """A prompt's whole row, and its responses' by their ids."""
    prompts, responses = _rows_by_id(lake, dataset, [prompt_id], response_ids)
    return prompts[prompt_id], responses


def contents_by_id(
    lake: Lake, dataset: str, prompt_ids: Sequence[str], response_ids: Sequence[str]
) -> tuple[dict[str, Content], dict[str, Content]]:
    prompts, responses = (
        {name: from_parts(row["content"]) for name, row in rows.items()}
        for rows in _rows_by_id(lake, dataset, prompt_ids, response_ids)
    )
    return prompts, responses


def _rows_by_id(
    lake: Lake, dataset: str, prompt_ids: Sequence[str], response_ids: Sequence[str]
) -> list[dict[str, dict[str, Any]]]:
    found = []
    with snapshot(lake, tables=(PROMPTS, RESPONSES)) as con:
        for table, key, ids in ((PROMPTS, "prompt_id", prompt_ids), (RESPONSES, "response_id", response_ids)):
            rows = _current(table, f"dataset = {literal(dataset)} and {key} in ({', '.join(map(literal, ids))})")
            found.append({row[key]: row for row in fetch(con, f"from {rows}")})
    return found


def altered_copy(
    lake: Lake, dataset: str, judge: str, probe: str, prompt_id: str
) -> tuple[Content, dict[str, list[int]]]:
    """With the calls that judged it, by the order shown."""
    with snapshot(lake, tables=(PROBES,)) as con:
        query = """
            from lake.probes where dataset = ? and judge = ? and probe = ? and prompt_id = ?
            qualify run = max(run) over () order by shown_order"""
        rows = fetch(con, query, [dataset, judge, probe, prompt_id])
    return from_parts(rows[0]["altered"] if rows else None), {row["shown_order"]: row["call_ids"] for row in rows}


def replies(lake: Lake, call_ids: Iterable[int]) -> dict[int, str]:
    """Each call's reply, after its thinking if the provider returned any."""
    listed = ", ".join(str(int(call_id)) for call_id in set(call_ids))
    if not listed:
        return {}
    with snapshot(lake, tables=(CALLS,)) as con:
        text = "concat('Thinking: ' || thinking || chr(10) || chr(10), reply)"
        return dict(con.execute(f"select call_id, {text} from {_current(CALLS, f'call_id in ({listed})')}").fetchall())


def judged_texts(con: Connection, schema: str, readings: Sequence[dict[str, Any]]) -> list[str]:
    """The text of the responses behind each reading, which names a `pair_id` or a `response_id` in a `dataset`."""
    query = f"""
        with wanted as (
            select unnest($1::text[]) as dataset, unnest($2::text[]) as pair_id, unnest($3::text[]) as response_id,
                unnest(range(len($1))) as number
        ),
        sides as (
            select number, dataset, unnest([wanted.response_id, response_a_id, response_b_id]) as response_id
            from wanted left join {schema}.pairs using (dataset, pair_id)
        )
        select number, content from {schema}.responses join sides using (dataset, response_id)"""
    ids = [[reading.get(name) for reading in readings] for name in ("dataset", "pair_id", "response_id")]
    texts = [""] * len(readings)
    for number, content in con.execute(query, ids).fetchall():
        texts[number] += from_parts(content).text + "\n"
    return texts
