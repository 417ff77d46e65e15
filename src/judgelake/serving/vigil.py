"""Keeping a loaded Python function's results apart from the measured ones, unless it is seen to be unchanged."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager

from judgelake.judges.config import JudgeConfig
from judgelake.judges.kinds import function
from judgelake.judges.kinds.state import State, state_of
from judgelake.wording.notes import say, warn

# A function whose state takes longer to read is not read before every call.
_MOST_SECONDS = 0.1


class Vigil:
    """What changes while the function runs is its own doing. What changes between calls is not."""

    def __init__(self, config: JudgeConfig) -> None:
        self._config = config if isinstance(config, function.Config) else None
        self._is_unchanged = not (self._config and self._config.is_one_off)
        self._running, self._seconds = 0, 0.0
        self._state = self._read() if self._config and self._is_unchanged else None

    @contextmanager
    def first_sample(self) -> Iterator[int]:
        """The number from which to count samples: 0, or else one that no saved call has."""
        if self._state and not self._running and self._read() != self._state:
            warn(f'A value that "{self._name}" uses has changed. From here on, its saved results are not used.')
            self._state, self._is_unchanged = None, False
        self._running += 1
        try:
            yield 0 if self._is_unchanged else 10_000 + secrets.randbelow(2**30)
        finally:
            self._running -= 1
            if self._state and not self._running:
                self._take_stock()

    def close(self) -> None:
        if self._config and self._state:
            self._config.adopt(self._state)

    def _take_stock(self) -> None:
        if self._seconds <= _MOST_SECONDS:
            self._state = self._read()
        elif self._config and self._config.version:
            self._state = None  # Its version vouches for it.
        else:
            say(f'"{self._name}" is too large to check for changes, so each input is judged anew. Give it a "version".')
            self._state, self._is_unchanged = None, False

    @property
    def _name(self) -> str:
        return self._config.name if self._config else ""

    def _read(self) -> State:
        started = time.thread_time()
        state = state_of(self._config and self._config.function)
        self._seconds = time.thread_time() - started
        return state
