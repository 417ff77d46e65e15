"""What can be wrong with a file, and the limits beyond which one is refused."""

from typing import Any

MAX_ROW_BYTES = 128 * 2**20
MAX_DOCUMENT_BYTES = 2**30
MAX_NESTING = 100
# A compressed file may grow this many times, or to this size, whichever is more.
MAX_EXPANSION, ALWAYS_EXPANDS_TO = 500, 256 * 2**20


class BadRow(Exception):
    """One row cannot be loaded. The message says why, and what to do."""


class BadFile(Exception):
    """Nothing more can be read from the file, so even --skip-bad-rows cannot go on."""

    def __init__(self, message: str, row: int | None = None) -> None:
        super().__init__(message)
        self.row = row


def quoted(value: Any) -> str:
    text = str(value)
    return f'"{text}"' if len(text) <= 120 else f'"{text[:80]}…"'


def check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            child
            for item in level
            if isinstance(item, dict | list)
            for child in (item.values() if isinstance(item, dict) else item)
        ]
        if not level:
            return
    raise BadRow(f"it is nested more than {MAX_NESTING} levels deep")
