"""The lake's files, on a disk or in object storage. Each is complete or absent, and never changes."""

import hashlib
import json
import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq

from judgelake.errors import InputError, JudgelakeError, require_extra
from judgelake.lake.schema import CALLS, FORMAT_VERSION, RUNS, Table
from judgelake.system.environment import keep_quiet
from judgelake.system.hashing import canonical, checksum

MERGED = "merged"
# Small groups let the pair viewer fetch one reply without reading thousands of others.
CALL_GROUP_ROWS = 4096
GROUP_ROWS = 122_880
# A reader holds one group at a time, so this bounds its memory however long the texts are.
GROUP_BYTES = 16 * 2**20


class DamagedImage(OSError):
    pass


def run_id(run: int) -> str:
    return f"{run:016x}"


def run_of(file_name: str) -> str:
    return file_name.split("-")[0]


def first_call_id() -> int:
    """The start of a range of call ids. Counting up from it keeps a file's ids sorted, and so quick to find."""
    return secrets.randbits(62)


def _groups(table: Table, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    most_rows = CALL_GROUP_ROWS if table is CALLS else GROUP_ROWS
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in (batch for batch in batches if batch.num_rows):
        step = max(1, min(most_rows, batch.num_rows * GROUP_BYTES // (batch.nbytes + 1)))
        for start in range(0, batch.num_rows, step):
            held.append(batch.slice(start, step))
            rows, size = rows + held[-1].num_rows, size + held[-1].nbytes
            if rows >= most_rows or size >= GROUP_BYTES * 0.9:
                yield pa.Table.from_batches(held)
                held, rows, size = [], 0, 0
    if held:
        yield pa.Table.from_batches(held)


class Lake:
    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")
        self.is_local = "://" not in url
        if self.is_local and "\\" in url and set(url) & set("?*["):
            raise InputError(f"DuckDB cannot read {url}, which has a backslash beside ?, * or [. Rename the folder.")
        if self.is_local:
            self.fs, self.root = fsspec.filesystem("file"), self.url
        elif url.startswith("s3://"):
            require_extra("s3fs", "s3", "a lake on S3")
            keep_quiet()
            self.fs = fsspec.filesystem("s3", use_listings_cache=False)
            self.root = self.url.removeprefix("s3://")
        else:
            raise InputError(f'lake = "{url}" is neither a folder nor an s3:// address.')
        self._format = self._stored_format()

    def _stored_format(self) -> int:
        try:
            stored = int(json.loads(self.read("format.json"))["format"])
        except FileNotFoundError:
            return 0
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self.url}/format.json is damaged. Restore it from a backup.") from None
        except Exception as error:  # botocore's errors share no base class with the file system's.
            raise JudgelakeError(
                f"cannot open the lake at {self.url}: {error}. Check its permissions"
                + ("." if self.is_local else ", AWS_ENDPOINT_URL and your AWS credentials.")
            ) from None
        if stored > FORMAT_VERSION:
            raise InputError(
                f"the lake at {self.url} has format {stored}, and this judgelake reads up to format "
                f"{FORMAT_VERSION}. Upgrade judgelake."
            )
        return stored

    def read(self, path: str) -> bytes:
        if self.is_local:
            with open(f"{self.root}/{path}", "rb") as file:
                return file.read()
        return bytes(self.fs.cat_file(f"{self.root}/{path}"))

    def entries(self, folder: str) -> dict[str, dict[str, Any]]:
        """File names in a folder, with what the storage says of each."""
        try:
            found = self.fs.ls(f"{self.root}/{folder}", detail=True)
        except (FileNotFoundError, NotADirectoryError):
            return {}
        return {entry["name"].rsplit("/", 1)[-1]: entry for entry in found}

    def listing(self, folder: str) -> dict[str, int]:
        """File names in a folder, with their sizes."""
        return {name: entry["size"] for name, entry in self.entries(folder).items()}

    def open(self, path: str) -> BinaryIO:
        file: BinaryIO = self.fs.open(f"{self.root}/{path}")
        return file

    def remove(self, path: str) -> None:
        self.fs.rm_file(f"{self.root}/{path}")

    def create(self, path: str, data: bytes, *, sync: bool = True) -> None:
        with self._draft(path.rpartition("/")[0]) as file:
            file.write(data)
            self._put(file, path, sync)

    @contextmanager
    def _draft(self, folder: str) -> Iterator[BinaryIO]:
        if folder and not folder.startswith("locks") and self._format < FORMAT_VERSION:
            # Older files stay as they are. The number keeps an older judgelake from misreading the newer ones.
            self.create("format.json", json.dumps({"format": FORMAT_VERSION}).encode())
            self._format = FORMAT_VERSION
        place = Path(self.root, folder) if self.is_local else Path(tempfile.gettempdir())
        place.mkdir(parents=True, exist_ok=True)
        draft = place / f".{secrets.token_hex(8)}.tmp"
        try:
            with draft.open("w+b") as file:
                yield file
        finally:
            draft.unlink(missing_ok=True)

    def _put(self, draft: BinaryIO, path: str, sync: bool = True) -> None:
        """A file appears under its name only once it is whole."""
        draft.flush()
        if not self.is_local:
            self.fs.put_file(draft.name, f"{self.root}/{path}")
            return
        if sync:
            os.fsync(draft.fileno())
        os.replace(draft.name, Path(self.root, path))

    def runs(self) -> set[str]:
        return {run_of(name) for name in self.listing(RUNS.name) if name.endswith(".parquet")}

    def files(self, table: Table, runs: set[str]) -> dict[str, int]:
        """A table's files from runs whose marker was written, with their sizes."""
        visible = runs | {MERGED}
        return {
            name: size
            for name, size in sorted(self.listing(table.name).items())
            if name.endswith(".parquet") and run_of(name) in visible
        }

    def next_run(self) -> int:
        """Later than every visible run. The random half keeps simultaneous and abandoned runs apart."""
        latest = max((int(run, 16) for run in self.runs()), default=0)
        return ((latest >> 32) + 1) << 32 | secrets.randbits(32)

    def mark(self, run: int, command: str, details: Mapping[str, Any] | None = None, seq: int = 0) -> None:
        """Make a run's files visible: after them for an ingest, before them for calls. A higher `seq` amends it."""
        row = {
            "seq": seq,
            "run_id": run_id(run),
            "command": command,
            "started_at": datetime.now(UTC).replace(tzinfo=None),
            "judgelake_version": version("judgelake"),
            "details": canonical(details or {}),
        }
        self.append(RUNS, run, [row])

    def commit(
        self, command: str, rows: Mapping[Table, Sequence[Mapping[str, Any]]], details: Mapping[str, Any] | None = None
    ) -> None:
        """Write rows to several tables, all or nothing."""
        if any(rows.values()):
            run = self.next_run()
            for table, table_rows in rows.items():
                self.append(table, run, table_rows)
            self.mark(run, command, details)

    def append(self, table: Table, run: int, rows: Sequence[Mapping[str, Any]]) -> None:
        stamped = [{"seq": 0, "retracted": False, **row, "run": run} for row in rows]
        self.write(table, run_id(run), pa.Table.from_pylist(stamped, table.schema).to_batches())

    def write(self, table: Table, prefix: str, batches: Iterable[pa.RecordBatch]) -> int:
        """Stream batches into one new file, or into none if they are empty. Returns the number of rows."""
        groups = _groups(table, batches)
        group = next(groups, None)
        if group is None:
            return 0
        rows = 0
        # A dictionary would hide how large the long texts are, from whoever plans memory by the file's footer.
        short = [name for name in table.schema.names if name not in table.long_columns]
        with self._draft(table.name) as file:
            with pq.ParquetWriter(file, table.schema, compression="zstd", use_dictionary=short) as writer:
                while group is not None:
                    writer.write_table(group.select(table.schema.names).cast(table.schema))
                    rows += group.num_rows
                    group = next(groups, None)
            file.seek(0)
            self._put(file, f"{table.name}/{prefix}-{secrets.token_hex(8)}-{checksum(file)}.parquet")
        return rows

    def image(self, sha256: str) -> bytes:
        data = self.read(_image_path(sha256))
        if hashlib.sha256(data).hexdigest() != sha256:
            raise DamagedImage(f"the image {self.url}/{_image_path(sha256)} is damaged. Ingest its file again.")
        return data

    def has_image(self, sha256: str) -> bool:
        try:
            return bool(self.image(sha256))
        except (FileNotFoundError, DamagedImage):
            return False

    def add_image(self, sha256: str, data: bytes) -> bool:
        """Store an image unless the lake holds it intact, so that ingesting again repairs a damaged one."""
        if self.has_image(sha256):
            return False
        self.create(_image_path(sha256), data, sync=False)
        return True


def _image_path(sha256: str) -> str:
    return f"images/{sha256[:2]}/{sha256}"
