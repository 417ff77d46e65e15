"""A flag is declared once, as the annotation of an argument in `judgelake.api`. The command line is made from those.

The argument takes what the flag takes: the same text, or the value that this stands for.
"""

import functools
import inspect
import math
import numbers
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

from judgelake.errors import InputError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
BASES = ("decisive", "strict")
FAILURES = ("least", "none", "group_mean", "raise")
_SCALE = re.compile(r"\s*(-?\d+(?:\.\d+)?)\s*(?:-|–|\.\.|:|,|to)\s*(-?\d+(?:\.\d+)?)\s*")


@dataclass(frozen=True)
class Flag:
    """`name` is needed where it is not `--the-argument`. One without a dash is a positional."""

    metavar: str | None
    help: str
    parse: Callable[[Any], Any] | None = None
    choices: Sequence[str] | None = None
    name: str | None = None
    # Whether it can be repeated, and whether it takes several words at once.
    repeats: bool = False
    takes_many: bool = False
    # What it means when it is given with no value.
    bare: str | None = None

    def parsed(self, value: Any) -> Any:
        if self.choices and value not in self.choices:
            raise Invalid(value, f"one of {', '.join(self.choices)}")
        return self.parse(value) if self.parse else value


def switch(help: str, name: str | None = None) -> Flag:
    """A flag that takes no value, and turns its argument's default over."""
    return Flag(None, help, name=name)


@dataclass(frozen=True)
class Declared:
    """An argument that is a flag."""

    argument: str
    flag: Flag
    default: Any


def flags_of(function: Callable[..., Any]) -> list[Declared]:
    """`**options` that is annotated with a dataclass stands for that one's fields."""
    found = []
    for parameter in inspect.signature(function).parameters.values():
        for note in getattr(parameter.annotation, "__metadata__", ())[-1:]:
            if isinstance(note, Flag):
                found.append(Declared(parameter.name, note, parameter.default))
            else:
                taken = {each.argument for each in found}
                found += [each for each in flags_of(note) if each.argument not in taken]
    return found


class Invalid(ValueError):
    def __init__(self, value: Any, expected: str) -> None:
        super().__init__(f'"{value}" is not {expected}')


def positive(value: Any, most: float = math.inf) -> int:
    is_whole = isinstance(value, numbers.Integral) or (isinstance(value, str) and value.isascii() and value.isdigit())
    if not is_whole or not 1 <= int(value) <= most:
        raise Invalid(value, "a whole number of 1 or more" if most == math.inf else f"a whole number from 1 to {most}")
    return int(value)


def whole(value: Any) -> int:
    if not re.fullmatch(r"-?[0-9]+", str(value)):
        raise Invalid(value, "a whole number")
    return int(value)


def frames(value: Any) -> int:
    return positive(value, 999)


def _within(value: Any, bare: Any, low: float, high: float, expected: str) -> float:
    try:
        found = float(bare)
    except (TypeError, ValueError):
        found = math.nan
    if not (math.isfinite(found) and low <= found <= high):
        raise Invalid(value, expected)
    return found


def number(value: Any) -> float:
    return _within(value, value, -math.inf, math.inf, "a number")


def dollars(value: Any) -> float:
    return _within(value, str(value).removeprefix("$"), 0, math.inf, "an amount of US dollars, such as 2.50")


def points(value: Any) -> float:
    return _within(value, value, 0, 100, "a number of points of accuracy, from 0 to 100")


def kappa(value: Any) -> float:
    return _within(value, value, -1, 1, "a kappa from -1 to 1, such as 0.6")


def share(value: Any) -> float:
    whole = 100 if str(value).endswith("%") else 1
    return _within(value, str(value).removesuffix("%"), 0, whole, "a share such as 0.75 or 75%") / whole


def scale(value: Any) -> tuple[float, float]:
    match = _SCALE.fullmatch(",".join(map(str, value)) if isinstance(value, list | tuple) else str(value))
    if match is None or float(match[1]) == float(match[2]):
        raise Invalid(value, "a scale such as 1-5")
    return float(match[1]), float(match[2])


def assignments(value: Any) -> dict[str, str]:
    """From a dictionary, from "a=1,b=2", or from a list of either."""
    if isinstance(value, Mapping):
        return {str(name): str(given) for name, given in value.items()}
    if isinstance(value, list | tuple):
        return {name: given for each in value for name, given in assignments(each).items()}
    found = [item.partition("=") for item in re.split(r",(?=[^,=]+=)", str(value))]
    if not all(name.strip() and given.strip() for name, _, given in found):
        raise Invalid(value, "of the form NAME=VALUE")
    return {name.strip(): given.strip() for name, _, given in found}


def dataset_name(value: Any) -> str:
    if not (isinstance(value, str) and value.strip()):
        raise Invalid(value, "a name")
    return value.strip()


def pattern(value: Any) -> str:
    try:
        return str(re.compile(value).pattern)
    except (re.error, TypeError) as error:
        raise Invalid(value, f"a regular expression: {error}") from None


def failure(value: Any) -> str | float:
    if (word := str(value).lower()) in FAILURES:
        return word
    return _within(value, value, -math.inf, math.inf, f"{', '.join(FAILURES)} or a number")


def as_flags(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Have a function's keyword arguments read as its flags are."""
    flags = {each.argument: each.flag for each in flags_of(function)}

    def parsed(name: str, value: Any) -> Any:
        try:
            is_unset = value is None and name != "on_failure"
            return value if is_unset or name not in flags else flags[name].parsed(value)
        except (Invalid, TypeError) as error:
            raise InputError(f"{name}: {error}.") from None

    @functools.wraps(function)
    def reading(*given: Arguments.args, **named: Arguments.kwargs) -> Result:
        return function(*given, **{name: parsed(name, value) for name, value in named.items()})

    return reading
