"""A worker's replies on their way to the lake."""

import asyncio
import tempfile
from collections import defaultdict
from contextlib import suppress
from typing import Any

from judgelake.lake.schema import CALLS, Table
from judgelake.lake.store import Lake


class ReplyWriter:
    def __init__(self, lake: Lake, run: int) -> None:
        self.error: str | None = None
        self._lake, self._run = lake, run
        self._rows: dict[Table, list[dict[str, Any]]] = defaultdict(list)
        self._waiting: list[int] = []
        self._saved: list[int] = []
        self._flushing = asyncio.Lock()

    def add_call(self, seq: int, call: dict[str, Any]) -> None:
        self._rows[CALLS].append({**call, "seq": seq})
        self._waiting.append(seq)

    def add_readings(self, seq: int, table: Table, readings: list[dict[str, Any]]) -> None:
        self._rows[table] += ({**reading, "seq": seq} for reading in readings)

    def take_saved(self) -> list[int]:
        saved, self._saved = self._saved, []
        return saved

    async def flush(self) -> bool:
        """Calls go first: readings can be made again from them, for nothing. What fails to save is kept.

        Returns whether there was anything to save.
        """
        async with self._flushing:
            rows, self._rows = self._rows, defaultdict(list)
            waiting, self._waiting = self._waiting, []
            try:
                for table in sorted(rows, key=lambda table: table is not CALLS):
                    await asyncio.to_thread(self._lake.append, table, self._run, rows[table])
                    del rows[table]
            except Exception as error:  # Each kind of storage has errors of its own.
                self.error = str(error) or type(error).__name__
                for table, unsaved in rows.items():
                    self._rows[table][:0] = unsaved
                self._waiting[:0] = waiting
            else:
                self.error = None
                self._saved += waiting
            return bool(waiting)

    def rescue(self) -> str:
        """Put the paid calls that the lake would not take somewhere else, and say what became of them."""
        calls = self._rows[CALLS]
        if not calls:
            return "Every paid call is saved."
        # The temporary folder is often on the very disk that is full.
        for parent, caution in ((None, ""), ("/dev/shm", " before it restarts")):
            with suppress(OSError):
                folder = tempfile.mkdtemp(prefix="judgelake-rescued-", dir=parent)
                Lake(folder).append(CALLS, self._run, calls)
                return (
                    f"{len(calls)} replies are in {folder}/calls on the worker; "
                    f"copy them into {self._lake.url}/calls{caution}."
                )
        return f"{len(calls)} replies could not be saved anywhere."
