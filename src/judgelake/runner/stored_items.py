"""The items of the lake's datasets: pairs, single responses, or all of a prompt's candidates."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import orjson

from judgelake.judges import extras
from judgelake.judges.judge import Judge
from judgelake.judges.protocol import Mode
from judgelake.lake.current import Connection, scalar, snapshot, stream, stream_long
from judgelake.lake.datasets import check_names, recorded_runs
from judgelake.lake.store import Lake
from judgelake.runner.items import Item, subject_of
from judgelake.runner.selection import Selection
from judgelake.system import scratch
from judgelake.wording.tables import printable

_MEMORY = "1GB"
_CANDIDATES = """
    select dataset, prompt_id, response_id, content_hash from lake.responses
    semi join chosen_pools using (dataset, prompt_id) where role = 'candidate'"""
_SUBJECTS = {
    "pairwise": """
        select dataset, prompt_id, pair_id as subject_id, [response_a_id, response_b_id] as response_ids, metadata
        from chosen_pairs""",
    "pointwise": f"""
        select dataset, prompt_id, response_id as subject_id, [response_id] as response_ids, metadata
        from lake.responses
        semi join (
            select dataset, response_id from ({_CANDIDATES}) where content_hash is not null
            union select dataset, unnest([response_a_id, response_b_id]) from chosen_pairs
        ) using (dataset, response_id)""",
    "listwise": f"""
        select dataset, prompt_id, prompt_id as subject_id, list(response_id order by response_id) as response_ids,
            null::text as metadata
        from ({_CANDIDATES}) group by all having count(*) > 1 and count(*) = count(content_hash)""",
}
# Each picks the current rows by their short columns, and then lets the long ones stream past.
_TEXTS = {
    "prompts": """
        select dataset, prompt_id as id, task, content, reference, metadata from history.prompts semi join (
            select dataset, prompt_id, run, seq from lake.prompts semi join listed using (dataset, prompt_id)
        ) using (dataset, prompt_id, run, seq) where not retracted""",
    "responses": """
        select dataset, response_id as id, content, content_hash from history.responses semi join (
            select dataset, response_id, run, seq from lake.responses
            semi join (select dataset, unnest(response_ids) as response_id from listed) using (dataset, response_id)
        ) using (dataset, response_id, run, seq) where not retracted""",
}


@contextmanager
def selected(lake: Lake, selection: Selection) -> Iterator["StoredItems"]:
    with (
        snapshot(lake, _MEMORY) as con,
        scratch.folder() as folder,
        closing(sqlite3.connect(folder / "texts", check_same_thread=False)) as store,
    ):
        store.executescript("""
            pragma journal_mode = off; pragma synchronous = off;
            create table items (kind, dataset, id, json, primary key (kind, dataset, id))""")
        yield StoredItems(con, selection, store)


class StoredItems:
    """The selected items whose content is all there. `con` is the lake as it was when they were selected.

    DuckDB chooses and orders them by their ids. Their texts wait in a file, so their length costs no memory.
    """

    def __init__(self, con: Connection, selection: Selection, store: sqlite3.Connection) -> None:
        self.con, self._selection, self._store = con, selection, store
        self._counts: dict[Mode, int] = {}
        self._numbers: dict[Mode, dict[str, int]] = {}
        check_names(con, selection.datasets, selection.tasks)
        # A recorded run may hold millions of completions, which nobody should buy again by accident.
        self._unnamed_runs = [] if selection.datasets else recorded_runs(con)
        wanted = {"datasets": list(selection.datasets), "tasks": list(selection.tasks), "runs": self._unnamed_runs}
        con.execute(
            """create or replace table chosen_prompts as
            select dataset, prompt_id, content_hash is not null as is_complete,
                row_number() over (order by md5('order ' || prompt_id), dataset) as place
            from lake.prompts
            where (len($datasets::text[]) = 0 or list_contains($datasets::text[], dataset))
                and (len($tasks::text[]) = 0 or list_contains($tasks::text[], task))
                and not list_contains($runs::text[], dataset)""",
            wanted,
        )
        named = con.execute("select distinct dataset from chosen_prompts order by all").fetchall()
        self.datasets: list[str] = [dataset for (dataset,) in named]
        con.execute("create or replace table wanted_pairs as select unnest(?::text[]) as pair_id", [selection.pair_ids])
        pairs = (
            "lake.dataset_pairs" if selection.pair_ids is None else "lake.pairs semi join wanted_pairs using (pair_id)"
        )
        con.execute(f"""
            create or replace table selected_pairs as
            with complete as (select dataset, response_id from lake.responses where content_hash is not null)
            select pairs.dataset, pair_id, pairs.prompt_id, response_a_id, response_b_id, metadata,
                is_complete and a.response_id is not null and b.response_id is not null as is_complete
            from (from {pairs} where label is null or {not selection.unlabelled}) as pairs
            join chosen_prompts using (dataset, prompt_id)
            left join complete as a on a.dataset = pairs.dataset and a.response_id = response_a_id
            left join complete as b on b.dataset = pairs.dataset and b.response_id = response_b_id""")
        self._without_content: int = scalar(con, "select count(*) from selected_pairs where not is_complete")
        con.execute(f"""
            create or replace view chosen_pairs as
            from selected_pairs where is_complete {_first(selection.limit, "pair_id")}""")
        con.execute(f"""
            create or replace table chosen_pools as
            select dataset, prompt_id from chosen_prompts
            semi join (from lake.responses where role = 'candidate' and content_hash is not null)
                using (dataset, prompt_id)
            where is_complete and {selection.pair_ids is None and not selection.unlabelled}
                {_first(selection.limit, "prompt_id")}""")

    def remarks(self) -> Iterator[str]:
        """What the selection leaves out."""
        if self._without_content:
            yield f"{self._without_content:,} pairs lack their prompt, responses or images, and are not sent to judges."
        for name in self._unnamed_runs:
            yield printable(f'"{name}" is a recorded run, and is judged only when --dataset names it.')

    def items_for(self, judge: Judge) -> Sequence[Item]:
        return _ItemsOnDisk(self, judge.modes, range(self._selection.samples or judge.config.samples))

    def count(self, mode: Mode) -> int:
        if mode not in self._counts:
            self._counts[mode] = self._copy_out(mode)
        return self._counts[mode]

    def numbers(self, mode: Mode) -> dict[str, int]:
        """Each subject's number by its id, for a selection of one dataset."""
        if mode not in self._numbers:
            self._numbers[mode] = {self._get(mode, "", n)["subject_id"]: n for n in range(self.count(mode))}
        return self._numbers[mode]

    def item(self, mode: Mode, number: int, samples: Sequence[int] = (0,)) -> Item:
        """They are numbered by prompt, so that a worker meets the same images again while it still has them."""
        listed = self._get(mode, "", number)
        dataset, ids = listed["dataset"], listed["response_ids"]
        prompt = self._get("prompts", dataset, listed["prompt_id"])
        responses = [self._get("responses", dataset, response_id) for response_id in ids]
        subject = subject_of(prompt, responses, listed["metadata"])
        hashes = [response["content_hash"] for response in responses]
        known = {"subject_id": listed["subject_id"], "response_ids": ids, "content_hashes": hashes}
        return Item(dataset, subject, listed["place"], samples, mode=mode, **known)

    def check_for(self, judge: Judge) -> None:
        """Refuse a prompt with a place that no row can fill."""
        subjects = (item.subject for item in self.items_for(judge))
        extras.check(judge, subjects, extras_of(self.con, self.datasets))

    def _copy_out(self, mode: Mode) -> int:
        self.con.execute(f"""
            create or replace table listed as
            select subjects.*, place, row_number() over (order by place, subject_id) - 1 as number
            from ({_SUBJECTS[mode]}) as subjects join chosen_prompts using (dataset, prompt_id)""")
        save = "insert or ignore into items values (?, ?, ?, ?)"
        for kind, query in _TEXTS.items():
            rows = stream_long(self.con, f"select dataset, id, to_json(found) as json from ({query}) as found")
            self._store.executemany(save, ((kind, row["dataset"], row["id"], row["json"]) for row in rows))
        rows = stream(self.con, "select number, to_json(listed) as json from listed")
        self._store.executemany(save, ((mode, "", row["number"], row["json"]) for row in rows))
        return int(scalar(self.con, "select count(*) from listed"))

    def _get(self, kind: str, dataset: str, name: str | int) -> Any:
        query = "select json from items where kind = ? and dataset = ? and id = ?"
        return orjson.loads(self._store.execute(query, (kind, dataset, name)).fetchone()[0])


class _ItemsOnDisk(Sequence[Item]):
    """All the items of one mode, and then those of the next."""

    def __init__(self, stored: StoredItems, modes: Sequence[Mode], samples: Sequence[int]) -> None:
        self._stored, self._samples = stored, samples
        self._counts = {mode: stored.count(mode) for mode in modes}

    def __len__(self) -> int:
        return sum(self._counts.values())

    def __getitem__(self, number: int) -> Item:  # type: ignore[override]
        for mode, count in self._counts.items():
            if number < count:
                return self._stored.item(mode, number, self._samples)
            number -= count
        raise IndexError(number)


def _first(limit: int | None, column: str) -> str:
    """A random sample that is the same on every run, and that a larger limit contains."""
    return f"order by md5({column}), dataset limit {int(limit)}" if limit else ""


def extras_of(con: Connection, datasets: Sequence[str]) -> Iterator[str]:
    """The extras that any prompt of these datasets has. Nothing is read until the first is wanted."""
    query = """
        select distinct unnest(list_concat(
            if(len(reference) > 0, ['reference'], []), ['metadata.' || key for key in json_keys(metadata)]
        ))
        from lake.prompts where list_contains(?::text[], dataset)"""
    yield from (name for (name,) in con.execute(query, [list(datasets)]).fetchall())
