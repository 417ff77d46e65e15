"""What is read from a reply, and what the reader is told about the question."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# Raise this whenever the rules change. `status` then says that `reparse` would read the saved replies better.
READER = 4
OVERALL = "overall"
STATUSES = ("ok", "unparseable", "refused", "truncated", "unsupported", "error")
NUMBER = r"[-+−]?(?:\d{1,12}(?:\.\d{1,20})?|\.\d{1,20})(?:[eE][-+]?\d{1,3})?"


@dataclass(frozen=True, slots=True)
class Reading:
    """One verdict or score. `value` is a letter as displayed, `tie`, or a number."""

    value: str | float | None = None
    status: str = "ok"
    criterion: str = OVERALL
    step: int | None = None
    confidence: float | None = None
    score_first: float | None = None
    score_second: float | None = None


@dataclass(frozen=True, slots=True)
class Context:
    """What is known of the call. `judged` gives the content that was judged, and is called only in doubt."""

    instructions: str = ""
    judged: Callable[[], str] = str


UNKNOWN = Context()


class Unusable(Exception):
    """The reply holds no conclusion that can be trusted."""

    def __init__(self, status: str = "unparseable") -> None:
        self.status = status


def by_pattern(text: str, pattern: str) -> str:
    """What the user's own pattern captures in its last match."""
    matches = list(re.finditer(pattern, text))
    if not matches:
        raise Unusable
    return next((group for group in matches[-1].groups() if group is not None), matches[-1][0])


def to_number(value: Any) -> float:
    if isinstance(value, str) and (match := re.fullmatch(rf"({NUMBER})(?: ?/ ?\d{{1,3}})?", value.strip())):
        value = float(match[1].replace("−", "-"))
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise Unusable
    if abs(value) > 1e300 or math.isnan(value):
        raise Unusable
    return float(value)


def storable(text: str) -> str:
    """JSON can spell half an emoji, and Parquet cannot."""
    return text.encode(errors="replace").decode()
