"""A seeded few of a dataset's responses or pairs, as a judge would be shown them."""

from collections.abc import Sequence

from judgelake.lake.current import Connection, fetch
from judgelake.lake.datasets import check_names
from judgelake.runner.items import Item, subject_of

_SHOWN = """
    select prompt_id, response_id, metadata from lake.responses where dataset = $dataset and content_hash is not null"""
_CANDIDATES = {
    "responses": f"select prompt_id, response_id as item_id, [response_id] as response_ids, metadata from ({_SHOWN})",
    "pairs": f"""
        select prompt_id, pair_id as item_id, [response_a_id, response_b_id] as response_ids, metadata
        from lake.dataset_pairs where dataset = $dataset and response_a_id in (select response_id from ({_SHOWN}))
            and response_b_id in (select response_id from ({_SHOWN}))""",
}


def one_response_each(con: Connection, dataset: str, tasks: Sequence[str], prompts: int) -> list[Item]:
    """From that many prompts of each task. Labels play no part in the choice."""
    check_names(con, [dataset], tasks)
    first = f"""
        from (
            from candidates where len($wanted::text[]) = 0 or list_contains($wanted::text[], task)
            qualify row_number() over (partition by prompt_id order by md5('probe ' || item_id)) = 1
        )
        qualify row_number() over (partition by task order by md5('probe ' || prompt_id)) <= {prompts}
        order by md5('probe ' || prompt_id)"""
    return _loaded(con, dataset, "responses", first, tasks)


def fixed(con: Connection, dataset: str, kind: str, count: int, ids: Sequence[str], tasks: Sequence[str]) -> list[Item]:
    """Those with these ids, or else `count` from as many different prompts as there are."""
    if ids:
        return _loaded(con, dataset, kind, "from candidates where list_contains($wanted, item_id)", ids)
    spread = f"""
        from candidates where len($wanted::text[]) = 0 or list_contains($wanted::text[], task)
        order by row_number() over (partition by prompt_id order by md5(item_id)), md5('drift ' || item_id)
        limit {count}"""
    return _loaded(con, dataset, kind, spread, tasks)


def _loaded(con: Connection, dataset: str, kind: str, choice: str, wanted: Sequence[str]) -> list[Item]:
    chosen = fetch(
        con,
        f"""with candidates as (
            from ({_CANDIDATES[kind]})
            join (select prompt_id, task from lake.prompts where dataset = $dataset and content_hash is not null)
                using (prompt_id)
        ) {choice}""",
        {"dataset": dataset, "wanted": list(wanted)},
    )
    prompts = _rows(con, dataset, "prompt", [row["prompt_id"] for row in chosen])
    responses = _rows(con, dataset, "response", [name for row in chosen for name in row["response_ids"]])
    items = []
    for place, row in enumerate(chosen):
        shown = [responses[name] for name in row["response_ids"]]
        subject = subject_of(prompts[row["prompt_id"]], shown, row["metadata"])
        items.append(Item(dataset, subject, place, subject_id=row["item_id"], prompt_id=row["prompt_id"]))
    return items


def _rows(con: Connection, dataset: str, noun: str, ids: list[str]) -> dict[str, dict]:
    found = f"(from history.{noun}s where dataset = $1 and {noun}_id in (select unnest($2::text[])))"
    query = f"from {found} qualify row_number() over (partition by {noun}_id order by run desc, seq desc) = 1"
    return {row[f"{noun}_id"]: row for row in fetch(con, query, [dataset, ids])}
