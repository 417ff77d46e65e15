"""Starting or joining Ray."""

import logging
import os
import secrets
import signal
import site
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from judgelake.errors import JudgelakeError
from judgelake.system import scratch
from judgelake.system.environment import USER_HOME, keep_quiet, make_ray_home
from judgelake.wording.notes import say

_QUIETLY: dict[str, Any] = {"logging_level": logging.CRITICAL, "log_to_driver": False}


@contextmanager
def connected() -> Iterator[None]:
    """Join RAY_ADDRESS if it is set; otherwise start a private Ray, and end it afterwards."""
    keep_quiet()
    os.environ.setdefault("RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO", "0")
    import ray

    with ExitStack() as stack:
        address = os.environ.get("RAY_ADDRESS") or "local"
        if not ray.is_initialized() and address == "local":
            _start_or_try_again(stack)
        elif not ray.is_initialized():
            stack.callback(ray.shutdown)
            _join(address)
        yield


def _start_or_try_again(stack: ExitStack) -> None:
    for is_last in (False, True):
        try:
            return stack.enter_context(_local_ray())
        except Exception as error:  # Ray raises plain exceptions when one of its processes is slow.
            reason = (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")
            if is_last:
                raise JudgelakeError(
                    f"Ray cannot start ({reason}). Try again when the machine is less busy, or give --executor inline."
                ) from None
            say("Ray did not start. Trying once more.")


@contextmanager
def _local_ray() -> Iterator[None]:
    import ray

    # Ray's socket paths must stay under about 100 characters.
    parent = None if len(tempfile.gettempdir()) < 20 else "/tmp"
    with tempfile.TemporaryDirectory(prefix="jl-", dir=parent, ignore_cleanup_errors=True) as folder:
        scratch.remove_at_exit(Path(folder))
        home = {"HOME": str(make_ray_home(Path(folder, "home"))), USER_HOME: str(Path.home())}
        # Packages installed with `pip --user` are found through HOME, and so is Ray's token.
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
        try:
            with _environment({**home, "PYTHONUSERBASE": site.getuserbase()}), _deaf_to_hangups():
                ray.init("local", include_dashboard=False, object_store_memory=2**28, _temp_dir=folder, **_QUIETLY)
            for process in _processes_in(folder):
                with suppress(psutil.Error):
                    scratch.end_at_exit(process.pid, process.create_time())
            yield
        finally:
            # A start that failed leaves its processes behind, and Ray's agents can outlive the others.
            started = _processes_in(folder)
            ray.shutdown()
            for process in started:
                with suppress(psutil.Error):
                    process.kill()


def _processes_in(folder: str) -> list[psutil.Process]:
    """This process's descendants that belong to the Ray in that folder."""
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if any(folder in argument for argument in child.cmdline()):
                found += [child, *child.children(recursive=True)]
    return found


@contextmanager
def _deaf_to_hangups() -> Iterator[None]:
    """Ray's processes inherit this, and so live to save their replies when the terminal closes."""
    if not hasattr(signal, "SIGHUP") or threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, before)


def _join(address: str) -> None:
    import ray

    try:
        ray.init(address, **_QUIETLY)
    except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise JudgelakeError(
            f"cannot join Ray at RAY_ADDRESS={address}: {str(error).splitlines()[0]} "
            "Start that cluster, or unset RAY_ADDRESS to run on this machine."
        ) from None


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
