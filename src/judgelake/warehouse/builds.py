"""Published builds: folders of Parquet, and the one pointer that says which is current."""

import fcntl
import json
import os
import secrets
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from judgelake.system.hashing import checksum

POINTER = "current"
# Another program may still be reading the build before the last.
KEPT = 3


def current(warehouse: Path) -> Path | None:
    try:
        folder = warehouse / "builds" / (warehouse / POINTER).read_text().strip()
    except (FileNotFoundError, ValueError):
        return None
    return folder if os.path.exists(folder / "build.json") else None


def new_build(warehouse: Path) -> Path:
    folder = warehouse / "builds" / f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}"
    folder.mkdir(parents=True)
    return folder


def replace_text(path: Path, text: str) -> None:
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def publish(warehouse: Path, folder: Path, details: dict[str, Any]) -> None:
    files = {path.name: [_stamp(path), _checksum(path)] for path in folder.glob("*.parquet")}
    built_at = datetime.now(UTC).isoformat(timespec="seconds")
    replace_text(folder / "build.json", json.dumps({"built_at": built_at, **details, "files": files}))
    replace_text(warehouse / POINTER, folder.name)
    earlier = sorted(path for path in folder.parent.iterdir() if path.name < folder.name)
    published = [path for path in earlier if (path / "build.json").exists()]
    for path in set(earlier) - set(published[1 - KEPT :]):
        _remove_unless_held(path)


def hold(folder: Path) -> int:
    """Keep a build from being removed, until the descriptor is closed. This blocks nobody."""
    descriptor = os.open(folder, os.O_RDONLY)
    with suppress(OSError):  # Some network file systems have no locks.
        fcntl.flock(descriptor, fcntl.LOCK_SH)
    return descriptor


def _remove_unless_held(folder: Path) -> None:
    with suppress(FileNotFoundError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        except OSError:
            pass
        finally:
            os.close(descriptor)
        shutil.rmtree(folder, ignore_errors=True)


def is_intact(folder: Path) -> bool:
    """Only a file that has been touched since it was published is read again."""
    try:
        files = json.loads((folder / "build.json").read_text()).get("files", {})
        return all(
            _stamp(folder / name) == at or _checksum(folder / name) == held for name, (at, held) in files.items()
        )
    except (OSError, ValueError, AttributeError):
        return False


def _stamp(path: Path) -> list[int]:
    found = path.stat()
    return [found.st_size, found.st_ctime_ns]


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return checksum(file)
