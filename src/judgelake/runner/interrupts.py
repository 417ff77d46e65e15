"""Ctrl-C during a run: no new call starts, and those in flight get a moment to be saved."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

GRACE_SECONDS = 10
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Interrupt:
    def __init__(self) -> None:
        # When to give up on the calls in flight.
        self._deadline: float | None = None

    @property
    def has_come(self) -> bool:
        return self._deadline is not None

    @property
    def is_overdue(self) -> bool:
        return self._deadline is not None and time.monotonic() >= self._deadline

    @contextmanager
    def listening(self) -> Iterator[None]:
        on_main_thread = threading.current_thread() is threading.main_thread()
        # Under nohup a hang-up is ignored, and stays so.
        heeded = [n for n in _STOP_SIGNALS if on_main_thread and signal.getsignal(n) not in (signal.SIG_IGN, None)]
        before = {number: signal.signal(number, self._hear) for number in heeded}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _hear(self, number: int, _: Any) -> None:
        if self._deadline is None:
            self._deadline = time.monotonic() + GRACE_SECONDS
            with suppress(OSError):
                os.write(2, b"\nWaiting for the calls in flight, which are paid for. Ctrl-C again stops now.\n")
        elif number == signal.SIGINT:
            self._deadline = time.monotonic()
