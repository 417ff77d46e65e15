"""Locks that keep two commands from doing the same work, and that die with their holder."""

import fcntl
import json
import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

from judgelake.errors import JudgelakeError
from judgelake.lake.store import Lake

LEASE_SECONDS = 60
_POLL_SECONDS = 0.05


class Busy(JudgelakeError):
    pass


def hold_changes(lake: Lake) -> AbstractContextManager[None]:
    """For commands that compare rows with the current ones before they write."""
    return hold(lake, "changes", "another command that changes data")


@contextmanager
def hold_judges(lake: Lake, names: Mapping[str, str]) -> Iterator[None]:
    """`names` gives each judge's name by its fingerprint: two names for one judge share their calls."""
    with ExitStack() as stack:
        for fingerprint, name in names.items():
            stack.enter_context(hold(lake, f"judge-{fingerprint}", f'another run of the judge "{name}"'))
        yield


def is_running(lake: Lake, fingerprint: str) -> bool:
    if not lake.is_local:
        return bool(_live_leases(lake, f"judge-{fingerprint}"))
    try:
        with hold_judges(lake, {fingerprint: ""}):
            return False
    except Busy:
        return True
    except OSError:
        return False  # The lake is read-only.


@contextmanager
def hold(lake: Lake, name: str, holder: str) -> Iterator[None]:
    """Take a lock or refuse at once. `holder` describes the command that would be in the way."""
    busy = Busy(f"{holder} is running on this lake. Wait for it to end, then run this again.")
    with _file_lock(lake, name, busy) if lake.is_local else _lease(lake, name, busy):
        yield


@contextmanager
def _file_lock(lake: Lake, name: str, busy: Busy) -> Iterator[None]:
    folder = Path(lake.root, "locks")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        # The short wait outlasts another command's `is_running`.
        held = filelock.FileLock(folder / name).acquire(timeout=0.2)
    except filelock.Timeout:
        raise busy from None
    with held:
        yield


@contextmanager
def _lease(lake: Lake, name: str, busy: Busy) -> Iterator[None]:
    """Object storage has no locks. Each contender writes a lease first and looks for others second."""
    with _announced(lake, name) as token:
        if _live_leases(lake, name) - {token}:
            raise busy
        yield


@contextmanager
def reading(lake: Lake) -> Iterator[None]:
    """No file is merged away meanwhile. Any number may read at once."""
    with ExitStack() as stack:
        with suppress(OSError):  # The lake may be read-only, or not there yet.
            if lake.is_local:
                fcntl.flock(stack.enter_context(_gate(lake)), fcntl.LOCK_SH)
            else:
                stack.enter_context(_announced(lake, "reading"))
                while _live_leases(lake, "merging"):
                    time.sleep(_POLL_SECONDS)
        yield


@contextmanager
def merging(lake: Lake, patience: float) -> Iterator[None]:
    """Keeps readers out, once those at work have ended. It waits for them for `patience` seconds."""
    deadline = time.monotonic() + patience
    while True:
        with ExitStack() as stack:
            if _shuts_out_readers(lake, stack):
                yield
                return
        if time.monotonic() >= deadline:
            raise Busy("another command is reading this lake. Wait for it to end, then run this again.")
        time.sleep(_POLL_SECONDS)


def _shuts_out_readers(lake: Lake, stack: ExitStack) -> bool:
    if not lake.is_local:
        token = stack.enter_context(_announced(lake, "merging"))
        return not (_live_leases(lake, "merging") - {token} or _live_leases(lake, "reading"))
    try:
        fcntl.flock(stack.enter_context(_gate(lake)), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def _gate(lake: Lake) -> Iterator[int]:
    Path(lake.root, "locks").mkdir(exist_ok=True)
    with Path(lake.root, "locks", "files").open("a+b") as file:
        try:
            yield file.fileno()
        finally:
            # A child that was forked meanwhile shares the file, so closing it would not let go.
            fcntl.flock(file, fcntl.LOCK_UN)


@contextmanager
def _announced(lake: Lake, name: str) -> Iterator[str]:
    token = secrets.token_hex(8)
    released = threading.Event()

    def renew() -> None:
        lease = {"host": socket.gethostname(), "pid": os.getpid(), "until": time.time() + LEASE_SECONDS}
        lake.create(f"locks/{name}/{token}", json.dumps(lease).encode())

    def keep_alive() -> None:
        while not released.wait(LEASE_SECONDS / 4):
            with suppress(Exception):  # The next renewal comes well before the lease ends.
                renew()

    renew()
    renewer = threading.Thread(target=keep_alive, daemon=True)
    renewer.start()
    try:
        yield token
    finally:
        released.set()
        renewer.join()
        with suppress(Exception):  # A lease left behind expires.
            lake.remove(f"locks/{name}/{token}")


def _live_leases(lake: Lake, name: str) -> set[str]:
    live = set()
    for token in lake.listing(f"locks/{name}"):
        with suppress(FileNotFoundError):
            lease = json.loads(lake.read(f"locks/{name}/{token}"))
            died_here = lease["host"] == socket.gethostname() and not _is_alive(lease["pid"])
            if lease["until"] > time.time() and not died_here:
                live.add(token)
    return live


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True
