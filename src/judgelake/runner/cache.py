"""The one place that knows whether a request has been paid for, and what its reply was."""

import asyncio
import sqlite3
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

import duckdb
import orjson

from judgelake.errors import JudgelakeError
from judgelake.lake import batches, compaction, locks
from judgelake.lake.current import Connection, attach, literal, read_files, scratch_database, stream_long, visible_files
from judgelake.lake.schema import BATCHES, CALLS, JUDGES
from judgelake.lake.store import Lake

_INDEX = """
    pragma journal_mode = off; pragma synchronous = off;
    create table calls (key, file, call_id, has_failed, cut_at, run, seq, primary key (key, file, call_id))
        without rowid;
    create index by_file on calls (file)"""
# Of the calls that share a key, the one that counts comes last: the latest that did not fail.
_ENTRIES = """
    select key, file, call_id, has_failed, cut_at from calls where key in (select value from json_each(?))
    order by has_failed desc, run, seq"""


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


class Entry(NamedTuple):
    """Where a key's reply is. `cut_at` is its length if our own limit on output cut it, and otherwise 0."""

    file: str
    call_id: int
    has_failed: bool
    cut_at: int


class ReplyCache:
    """The lake's calls for one fingerprint, under any name. An index on disk finds them however large the lake."""

    def __init__(self, lake: Lake, fingerprint: str) -> None:
        self.names: set[str] = set()
        self.in_batches: set[str] = set()
        self.whole_replies = self.longest_reply = 0
        self._lake, self._fingerprint = lake, fingerprint
        self._stack, self._in_use = ExitStack(), threading.RLock()
        self._con: Connection | None = None
        self._index: sqlite3.Connection | None = None
        self._call_files: set[str] = set()
        self._other_files: object = None
        self._looking = asyncio.Lock()
        self._next_look: tuple[set[str], asyncio.Task[dict[str, SavedReply]]] | None = None

    def close(self) -> None:
        self._forget()
        self._stack.close()

    def refresh(self) -> None:
        """Take in what has been written to the lake since the last look."""
        with self._up_to_date():
            pass

    def entries(self, keys: Iterable[str]) -> dict[str, Entry]:
        """Look these keys up, as of the last refresh."""
        with self._in_use:
            rows = self._index.execute(_ENTRIES, [_json(list(keys))]).fetchall() if self._index else []
        return {key: Entry(*values) for key, *values in rows}

    def replies(self, keys: Collection[str]) -> Iterator[tuple[str, SavedReply]]:
        """Stream the replies that these keys have, in the order in which the lake holds them."""
        with self._up_to_date() as con:
            entries = self.entries(keys).values()
            if not entries:
                return
            files = read_files(self._lake, CALLS, {entry.file for entry in entries})
            call_ids = literal(_json([entry.call_id for entry in entries]))
            query = f"""
                select call_key, outcome, reply as text, call_id, served_model, cost_usd as cost, cause from {files}
                where call_id in (select unnest(from_json({call_ids}, '["bigint"]'))) and call_key is not null"""
            for row in stream_long(con, query):
                yield row.pop("call_key"), SavedReply(**row)

    def find(self, keys: Collection[str]) -> dict[str, SavedReply]:
        found = dict(self.replies(keys))
        waiting = [key for key in self.in_batches.intersection(keys) if found.get(key, IN_A_BATCH).outcome == "error"]
        return found | dict.fromkeys(waiting, IN_A_BATCH)

    async def find_soon(self, keys: Collection[str] = ()) -> dict[str, SavedReply]:
        """Refresh and find, off the event loop. Callers that come meanwhile share the next look into the lake."""
        if self._next_look is None:
            self._next_look = set(), asyncio.create_task(self._look())
        wanted, look = self._next_look
        wanted.update(keys)
        return await asyncio.shield(look)

    async def tidy(self) -> None:
        """Merge the small files that single calls leave, at a moment when this process is not reading them."""
        async with self._looking:
            await asyncio.to_thread(compaction.tidy, self._lake, [CALLS])

    async def _look(self) -> dict[str, SavedReply]:
        async with self._looking:
            wanted = self._next_look[0] if self._next_look else set()
            self._next_look = None
            return await asyncio.to_thread(self.find, wanted)

    @contextmanager
    def _up_to_date(self) -> Iterator[Connection]:
        with self._in_use, locks.reading(self._lake):
            try:
                con = self._con = self._con or self._connect()
                files = visible_files(self._lake, [JUDGES, BATCHES, CALLS])
                call_files = set(files.pop(CALLS.name))
                if files != self._other_files:
                    self._read_names_and_batches(con, files)
                self._index_calls(con, call_files)
                yield con
            except (sqlite3.Error, duckdb.Error) as error:
                self._forget()
                raise JudgelakeError(f"cannot look up the saved calls in {self._lake.url}: {error}") from None

    def _connect(self) -> Connection:
        con = self._stack.enter_context(scratch_database("512MB"))
        # It would keep the footer of every file that a long run writes.
        con.execute("set global parquet_metadata_cache = false")
        return con

    def _read_names_and_batches(self, con: Connection, files: dict[str, dict[str, int]]) -> None:
        attach(con, self._lake, files)
        names = con.execute("select judge from history.judges where fingerprint = ?", [self._fingerprint])
        self.names |= {name for (name,) in names.fetchall()}
        waiting = con.execute(f"select call_key from ({batches.OPEN_KEYS}) where fingerprint = ?", [self._fingerprint])
        self.in_batches = {key for (key,) in waiting.fetchall()}
        self._other_files = files

    def _index_calls(self, con: Connection, files: set[str]) -> None:
        if self._index is None:
            # With no name it is a private file, which goes when it is closed.
            self._index = sqlite3.connect("", check_same_thread=False)
            self._index.executescript(_INDEX)
        self._index.executemany("delete from calls where file = ?", [(name,) for name in self._call_files - files])
        if self.names and (new := files - self._call_files):
            con.execute(f"""
                select call_key, parse_filename(filename), call_id, outcome = 'error',
                    if(cause = 'cut', coalesce(output_limit, 0), 0), run, seq, if(outcome = 'ok', output_tokens, null)
                from {read_files(self._lake, CALLS, new)}
                where call_key is not null and judge in ({", ".join(map(literal, self.names))})""")
            while rows := con.fetchmany(10_000):
                self._index.executemany(
                    "insert or ignore into calls values (?, ?, ?, ?, ?, ?, ?)", (r[:7] for r in rows)
                )
                lengths = [row[7] for row in rows if row[7] is not None]
                self.whole_replies += len(lengths)
                self.longest_reply = max([self.longest_reply, *lengths])
        self._index.commit()
        self._call_files = files

    @property
    def has_replies(self) -> bool:
        with self._in_use:
            return bool(self._index and self._index.execute("select 1 from calls where not has_failed").fetchone())

    def _forget(self) -> None:
        if self._index:
            with suppress(sqlite3.Error):
                self._index.close()
        self._index, self._call_files = None, set()


def _json(values: list[str] | list[int]) -> str:
    """Both databases take a long list far quicker as one text."""
    return orjson.dumps(values).decode()
