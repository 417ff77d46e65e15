"""Numbers as people read them. What was not measured is a dash, never a zero."""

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


def dollars(amount: Any) -> str:
    if not is_known(amount):
        return "unknown"
    return f"${amount:,.{4 if 0 < amount < 0.1 else 2}f}"


def whole(count: Any) -> str:
    return f"{int(count):,}" if is_known(count) else UNKNOWN
