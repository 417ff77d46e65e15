"""Temporary folders and helper processes that end with this process, even when it is killed."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path


@contextmanager
def folder() -> Iterator[Path]:
    # A notebook can outlast the system's patience with old temporary files.
    _root().mkdir(mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_root(), ignore_cleanup_errors=True) as name:
        yield Path(name)


def remove_at_exit(path: Path) -> None:
    _tell_janitor({"folder": str(path)})


def end_at_exit(pid: int, started: float) -> None:
    """`started` tells the process from a later one that gets the same id."""
    _tell_janitor({"pid": pid, "started": started})


@cache
def _root() -> Path:
    root, owner = Path(tempfile.mkdtemp(prefix="judgelake-")), os.getpid()
    remove_at_exit(root)

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:
            shutil.rmtree(root, ignore_errors=True)

    return root


# A forked child may outlive its parent, and so needs a folder of its own.
os.register_at_fork(after_in_child=_root.cache_clear)


@cache
def _janitor() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", str(Path(__file__).with_name("janitor.py"))],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
    )


def _tell_janitor(chore: dict[str, object]) -> None:
    with suppress(OSError):
        if pipe := _janitor().stdin:
            pipe.write(json.dumps(chore).encode() + b"\n")
