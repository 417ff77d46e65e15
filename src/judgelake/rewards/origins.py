"""Which generator wrote a completion, and at which step of its training."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass
from typing import Any

from judgelake.errors import InputError


@dataclass(frozen=True, slots=True)
class Origin:
    """Each is named as the column that gives it."""

    generator: str | None = None
    global_step: int | None = None
    max_steps: int | None = None


def origins_of(columns: Mapping[str, Any], count: int) -> list[Origin]:
    """From columns, from single values, or from the `trainer_state` that TRL passes."""
    state = columns.get("trainer_state")

    def values(name: str, *others: str) -> list[Any]:
        stated = state.get(name) if isinstance(state, Mapping) else getattr(state, name, None)
        found = next(
            (each for each in (columns.get(name), stated, *map(columns.get, others)) if each is not None), None
        )
        if isinstance(found, str) or not isinstance(found, Sized):
            return [found] * count
        if len(found) != count:
            raise InputError(f"there are {count} prompts and {len(found)} values of {name}. Give one for each.")
        return list(found)  # type: ignore[call-overload]

    given = zip(values("generator"), values("global_step", "step"), values("max_steps"), strict=True)
    return [
        Origin(None if name is None else str(name).strip() or None, _whole(step), _whole(most))
        for name, step, most in given
    ]


def _whole(value: Any) -> int | None:
    return int(text) if (text := str(value).removesuffix(".0")).isdecimal() else None
