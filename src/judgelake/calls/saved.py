"""Finding a few calls in a lake that keeps growing, in a time that does not grow with it."""

import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import duckdb
import orjson

from judgelake.errors import JudgelakeError
from judgelake.judges.judge import Judge
from judgelake.lake import batches, locks
from judgelake.lake.current import (
    Connection,
    attach,
    literal,
    read_files,
    scratch_database,
    standing_calls,
    visible_files,
)
from judgelake.lake.schema import BATCHES, CALLS, JUDGES
from judgelake.lake.store import Lake


@dataclass(frozen=True)
class SavedReply:
    """`outcome` is `error` for a call that failed or was never made, and `text` then says why."""

    outcome: str
    text: str
    call_id: int | None = None
    served_model: str | None = None
    cost: float | None = None
    cause: str | None = None


IN_A_BATCH = SavedReply("error", "the call is in a batch that is still open. `judgelake judge --batch` collects it")


@contextmanager
def saved_calls(lake: Lake, judge: Judge) -> Iterator["SavedCalls"]:
    with ExitStack() as stack:
        con = stack.enter_context(scratch_database("256MB"))
        # It would keep the footer of every file that a long run writes.
        con.execute("set global parquet_metadata_cache = false")
        with locks.reading(lake):
            attach(con, lake, visible_files(lake, [JUDGES, BATCHES]))
            aliases = con.execute("select judge from history.judges where fingerprint = ?", [judge.fingerprint])
            saved = SavedCalls(lake, con, {judge.name, *(name for (name,) in aliases.fetchall())})
            waiting = con.execute(f"from ({batches.OPEN_KEYS}) where fingerprint = ?", [judge.fingerprint])
            saved.in_batches = {key for key, _ in waiting.fetchall()}
        stack.callback(saved.forget)
        yield saved


class SavedCalls:
    """An index on disk says which files hold a key. It covers the calls made under any of a judge's `names`."""

    def __init__(self, lake: Lake, con: Connection, names: Collection[str]) -> None:
        self._lake, self._con = lake, con
        self._is_own = f"judge in ({', '.join(map(literal, names))})"
        self._index: sqlite3.Connection | None = None
        self._indexed: set[str] = set()
        self._in_use = threading.Lock()
        self.in_batches: set[str] = set()

    def find(self, keys: Collection[str]) -> dict[str, SavedReply]:
        with self._in_use, locks.reading(self._lake):
            try:
                found = self._read(self._caught_up(), keys)
            except (sqlite3.Error, duckdb.Error) as error:
                self.forget()
                raise JudgelakeError(f"cannot look up the saved calls in {self._lake.url}: {error}") from None
        waiting = (key for key in self.in_batches.intersection(keys) if found.get(key, IN_A_BATCH).outcome == "error")
        return found | dict.fromkeys(waiting, IN_A_BATCH)

    def forget(self) -> None:
        if self._index:
            with suppress(sqlite3.Error):
                self._index.close()
        self._index, self._indexed = None, set()

    def _caught_up(self) -> sqlite3.Connection:
        index = self._index = self._index or _new_index()
        present = set(self._lake.files(CALLS, self._lake.runs()))
        index.executemany("delete from held where file = ?", [(name,) for name in self._indexed - present])
        if new := present - self._indexed:
            source = read_files(self._lake, CALLS, new)
            found = self._con.execute(f"select call_key, parse_filename(filename) from {source} where {self._is_own}")
            while rows := found.fetchmany(10_000):
                index.executemany("insert or ignore into held values (?, ?)", rows)
        index.commit()
        self._indexed = present
        return index

    def _read(self, index: sqlite3.Connection, keys: Collection[str]) -> dict[str, SavedReply]:
        listed = orjson.dumps(list(keys)).decode()
        query = "select distinct file from held where call_key in (select value from json_each(?))"
        if not (files := [name for (name,) in index.execute(query, [listed])]):
            return {}
        wanted = f"call_key in (select unnest(from_json({literal(listed)}, '[\"text\"]')))"
        calls = standing_calls(f"{read_files(self._lake, CALLS, files)} where {wanted}")
        rows = self._con.execute(
            f"select call_key, outcome, reply, call_id, served_model, cost_usd, cause from {calls}"
        ).fetchall()
        return {key: SavedReply(*values) for key, *values in rows}


def _new_index() -> sqlite3.Connection:
    """With no name it is a private file, which goes when it is closed."""
    index = sqlite3.connect("", check_same_thread=False)
    index.executescript("""
        pragma journal_mode = off; pragma synchronous = off;
        create table held (call_key, file, primary key (call_key, file)) without rowid;
        create index by_file on held (file)""")
    return index
