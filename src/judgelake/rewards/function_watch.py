"""Keeping a loaded Python function's results apart from the measured ones, unless it is seen to be unchanged."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager

from judgelake.judges.config import JudgeConfig
from judgelake.judges.kinds import function
from judgelake.judges.kinds.code_hash import CodeHash, hash_of_object
from judgelake.wording.notes import say, warn

# A function that takes longer to hash is not hashed before every call.
_MOST_SECONDS = 0.1


class FunctionWatch:
    """What changes while the function runs is its own doing. What changes between calls is not.

    Any other kind of judge, and a function whose `version` vouches for it, needs no watching.
    """

    def __init__(self, config: JudgeConfig) -> None:
        is_function = isinstance(config, function.Config)
        self._may_have_changed = isinstance(config, function.Config) and config.is_one_off
        self._watched = config if isinstance(config, function.Config) and config.code_hash else None
        self._running, self._seconds = 0, 0.0
        self._hash = self._read() if is_function else None

    @contextmanager
    def first_sample(self) -> Iterator[int]:
        """The number from which to count samples: 0, or else one that no saved call has."""
        if self._watched and not self._running and self._read() != self._hash:
            warn(f'A value that "{self._watched.name}" uses has changed. From here on, its saved results are not used.')
            self._watched, self._may_have_changed = None, True
        self._running += 1
        try:
            yield 10_000 + secrets.randbelow(2**30) if self._may_have_changed else 0
        finally:
            self._running -= 1
            if self._watched and not self._running:
                self._hash_again(self._watched.name)

    def close(self) -> None:
        if self._watched and self._read() == self._hash:
            self._watched.after_run()

    def _hash_again(self, name: str) -> None:
        if self._seconds <= _MOST_SECONDS:
            self._hash = self._read()
        else:
            say(f'"{name}" is too large to check for changes, so each input is judged anew. Give it a "version".')
            self._watched, self._may_have_changed = None, True

    def _read(self) -> CodeHash | None:
        if not self._watched:
            return None
        started = time.thread_time()
        found = hash_of_object(self._watched.function)
        self._seconds = time.thread_time() - started
        return found
