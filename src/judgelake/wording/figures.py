"""Numbers as people read them. What was not measured is a dash, never a zero."""

import math
from collections.abc import Sequence
from typing import Any

UNKNOWN = "–"


def is_known(value: Any) -> bool:
    """False for None, NaN and pandas' NA."""
    return isinstance(value, str) or str(value) not in ("None", "nan", "<NA>", "NaT")


def percent(share: Any) -> str:
    if not is_known(share):
        return UNKNOWN
    # One decimal would show 0.05% as 0.1%, and 99.96% as 100%.
    return f"{100 * share:.{2 if 0 < share < 0.01 or 0.99 < share < 1 else 1}f}%"


def points(difference: Any) -> str:
    return f"{100 * difference:+.1f}" if is_known(difference) else UNKNOWN


def interval(low: Any, high: Any, unit: str = "%") -> str:
    return f"{100 * low:.1f} to {100 * high:.1f}{unit}" if is_known(low) else UNKNOWN


def decimals_of_dollars(amount: float) -> int:
    """To the cent, and never fewer than two significant digits."""
    return max(4, 1 - math.floor(math.log10(amount))) if 0 < amount < 0.1 else 2


def dollars(amount: Any) -> str:
    return f"${amount:,.{decimals_of_dollars(amount)}f}" if is_known(amount) else "unknown"


def whole(count: Any) -> str:
    return f"{int(count):,}" if is_known(count) else UNKNOWN


def counted(count: Any, noun: str) -> str:
    return f"{whole(count)} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    names = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else list(names)
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def in_a_sentence(criterion: str) -> str:
    """A criterion may be named by a sentence of its own."""
    return f'"{criterion}"' if " " in criterion else criterion


def measured(row: Any) -> str:
    """A row's accuracy, with its interval if it has one."""
    bounds = f" (95% interval {interval(row.ci_low, row.ci_high)})" if is_known(row.ci_low) else ""
    return percent(row.accuracy) + bounds
