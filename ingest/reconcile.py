"""Incoming prompts, responses and pairs against those in the lake.

Filling in absent content is no change, absent content never replaces present content,
and what was judged on content that did change is retired.
"""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from judgelake.content import from_parts, identity
from judgelake.lake.current import Connection, literal, stream
from judgelake.lake.schema import PAIRS, PROMPTS, RESPONSES, TABLES

_KEYS = {PROMPTS: "prompt_id", RESPONSES: "response_id", PAIRS: "pair_id"}
Parts = Sequence[dict[str, Any]] | None


def compare(old: Parts, new: Parts) -> str:
    """`same`, `fuller`, `emptier`, `respaced` or `changed`."""
    if old is None or new is None:
        return "same" if old is new else "fuller" if old is None else "emptier"
    before, after = from_parts(old), from_parts(new)
    if identity(before) == identity(after):
        return "same"
    if "".join(before.text.split()) != "".join(after.text.split()):
        return "changed"
    had, has = ([image.sha256 for image in content.images] for content in (before, after))
    if len(had) != len(has) or any(a and b and a != b for a, b in zip(had, has, strict=True)):
        return "changed"
    if None not in (*had, *has):
        return "respaced"
    return "fuller" if has.count(None) < had.count(None) else "emptier"


def create_before(con: Connection, dataset: str) -> None:
    con.execute("create schema before")
    for name, table in TABLES.items():
        if "dataset" in table.grain:
            con.execute(f"create view before.{name} as from lake.{name} where dataset = {literal(dataset)}")


def reconcile(con: Connection) -> None:
    """Adjusts `incoming`, and leaves the views `after.<table>` and `retired.<table>`, and `renamed`."""
    con.execute("create schema after; create schema retired")
    for table, key in _KEYS.items():
        columns = ", ".join(c for c in table.columns if c not in ("dataset", "call_id", "easy_side"))
        con.execute(f"""
            create view after.{table.name} as select {columns} from incoming.{table.name}
            union all select {columns} from before.{table.name} anti join incoming.{table.name} using ({key})""")
    _compare_same_ids(con)
    _compare_pairs(con)
    _find_retired(con)


def _save(con: Connection, name: str, columns: Sequence[str], rows: Sequence[Sequence[str | None]]) -> None:
    values = {column: pa.array([row[index] for row in rows], pa.string()) for index, column in enumerate(columns)}
    con.from_arrow(pa.table(values)).create(name)


def _compare_same_ids(con: Connection) -> None:
    differs = "new.content is distinct from old.content"
    for table in (PROMPTS, RESPONSES):
        name, key = table.name, _KEYS[table]
        query = f"""
            select {key} as id, old.content as old, new.content as new
            from incoming.{name} as new join before.{name} as old using ({key}) where {differs}"""
        _save(
            con,
            f"compared_{name}",
            (key, "outcome"),
            [(r["id"], compare(r["old"], r["new"])) for r in stream(con, query)],
        )
        con.execute(
            f"delete from incoming.{name} where {key} in (select {key} from compared_{name} where outcome = 'emptier')"
        )
    moved = """
        select response_id, old_prompt.content as old, new_prompt.content as new
        from incoming.responses as new join before.responses as old using (response_id)
        join before.prompts as old_prompt on old_prompt.prompt_id = old.prompt_id
        join after.prompts as new_prompt on new_prompt.prompt_id = new.prompt_id
        where new.prompt_id != old.prompt_id"""
    _save(
        con,
        "moved",
        ("response_id", "outcome"),
        [(r["response_id"], compare(r["old"], r["new"])) for r in stream(con, moved)],
    )
    con.execute("""
        create table changed_prompts as select prompt_id from compared_prompts where outcome in ('changed', 'respaced');
        create table changed_responses as
        select response_id from (from compared_responses union all from moved) where outcome in ('changed', 'respaced')
        union select response_id from before.responses semi join changed_prompts using (prompt_id)""")


def _compare_pairs(con: Connection) -> None:
    """An id made from content moves with it, so these pairs are compared part by part."""
    parts = {"prompt_id": "prompts", "response_a_id": "responses", "response_b_id": "responses"}
    joins, columns = [], []
    for column, table in parts.items():
        for age, schema in (("old", "before"), ("new", "after")):
            alias = f"{age}_{column}"
            joins.append(f"join {schema}.{table} as {alias} on {alias}.{table[:-1]}_id = {age}.{column}")
            columns.append(f"{age}.{column} as {alias}, {alias}.content as {alias}_content")
    query = f"""
        select pair_id, {", ".join(columns)},
            new.prompt_id in (select prompt_id from compared_prompts where outcome = 'emptier') as lacks_prompt
        from incoming.pairs as new join before.pairs as old using (pair_id)
        {" ".join(joins)} where {" or ".join(f"new.{column} != old.{column}" for column in parts)}"""
    decided, renamed = [], []
    for row in stream(con, query):
        outcomes = {column: compare(row[f"old_{column}_content"], row[f"new_{column}_content"]) for column in parts}
        if row["lacks_prompt"]:
            outcomes["prompt_id"] = "emptier"
        # MMRB2's forms space the same text differently; the one that has the prompt is the fuller.
        spacing = outcomes["prompt_id"] if outcomes["prompt_id"] in ("fuller", "emptier") else "changed"
        outcomes = {column: spacing if outcome == "respaced" else outcome for column, outcome in outcomes.items()}
        changed = "changed" in outcomes.values()
        adds_nothing = not changed and "fuller" not in outcomes.values() and "emptier" in outcomes.values()
        ids = {c: row[f"{'old' if adds_nothing or outcomes[c] == 'emptier' else 'new'}_{c}"] for c in parts}
        decided.append((row["pair_id"], *ids.values(), "changed" if changed else "kept"))
        for side in ("response_a_id", "response_b_id"):
            if ids[side] != row[f"old_{side}"] and "changed" not in (outcomes[side], outcomes["prompt_id"]):
                renamed.append((row[f"old_{side}"], ids[side]))
    _save(con, "decided", ("pair_id", *parts, "outcome"), decided)
    _save(con, "renamed", ("old_id", "new_id"), sorted(set(renamed)))
    con.execute("""
        create table offered_prompts as select prompt_id from incoming.pairs semi join decided using (pair_id)
        union select prompt_id from incoming.prompts where is_placeholder;
        update incoming.pairs set prompt_id = decided.prompt_id,
            response_a_id = decided.response_a_id, response_b_id = decided.response_b_id
        from decided where decided.pair_id = incoming.pairs.pair_id;
        create view sides as select prompt_id, unnest([response_a_id, response_b_id]) as response_id from after.pairs;
        delete from incoming.responses where role = 'side' and response_id not in (select response_id from sides);
        insert into incoming.responses by name
        select * exclude (dataset, call_id, run, seq) from before.responses as old
        anti join incoming.responses using (response_id)
        semi join (from sides semi join decided using (prompt_id)) as sides
            on sides.response_id = old.response_id and sides.prompt_id != old.prompt_id;
        update incoming.responses set prompt_id = shown.prompt_id
        from (select prompt_id, unnest([response_a_id, response_b_id]) as response_id from decided) as shown
        where shown.response_id = incoming.responses.response_id;
        delete from incoming.prompts where prompt_id in (from offered_prompts)
            and prompt_id not in (select prompt_id from after.responses)""")


def _find_retired(con: Connection) -> None:
    con.execute("""
        create table changed_pairs as
        select pair_id from decided where outcome = 'changed'
        union select pair_id from before.pairs where prompt_id in (from changed_prompts)
            or response_a_id in (from changed_responses) or response_b_id in (from changed_responses);
        create table orphans as select response_id, prompt_id from before.responses
        anti join sides using (response_id) where role = 'side';
        create table gone as from changed_responses union select response_id from orphans;
        create table gone_pools as
        select prompt_id from before.responses semi join changed_responses using (response_id);
        create table unused_prompts as
        select prompt_id from before.responses
        where response_id in (select response_id from orphans union select response_id from moved)
        except select prompt_id from after.responses anti join orphans using (response_id);

        create view retired.judgments as from before.judgments semi join changed_pairs using (pair_id);
        create view retired.scores as from before.scores semi join gone using (response_id);
        create view retired.human_ratings as
        from before.human_ratings where pair_id in (from changed_pairs) or response_id in (from gone);
        create view retired.choices as from before.choices semi join gone_pools using (prompt_id);
        create view retired.matches as from before.matches semi join gone_pools using (prompt_id);
        create view retired.responses as from before.responses semi join orphans using (response_id);
        create view retired.prompts as from before.prompts semi join unused_prompts using (prompt_id)""")


def count_retired(con: Connection) -> dict[str, int]:
    """Readings that follow a response to its new id are not lost, and so are not counted."""
    lost = "where response_id is null or response_id not in (select old_id from renamed)"
    queries = {
        "verdicts": "retired.judgments",
        "scores": f"retired.scores {lost}",
        "ratings": f"retired.human_ratings {lost}",
        "choices": "retired.choices",
    }
    counts = {what: con.execute(f"select count(*) from {rows}").fetchall()[0][0] for what, rows in queries.items()}
    return {what: count for what, count in counts.items() if count}
