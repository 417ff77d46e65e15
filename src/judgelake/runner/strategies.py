"""The names that stand for several judges, or for several samples of one: "mini>big", "a+b+c", "mini*5"."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from judgelake.errors import InputError
from judgelake.wording.strategies import JURY, Juror, jurors_in

MOST_SAMPLES = 1000
_SIGNS = set(">+*")


@dataclass(frozen=True)
class Strategy:
    """`samples` is set for a judge that is asked that many times in one order, rather than once in each."""

    kind: Literal["single", "jury", "cascade"]
    judges: tuple[str, ...]
    samples: int | None = None
    # For a jury whose members have weights.
    jurors: tuple[Juror, ...] = ()


def parse(text: str, known: Collection[str]) -> Strategy:
    """A judge's own name goes first, whatever signs it holds."""
    if text.startswith(JURY) and text not in known:
        return _weighted_jury(text)
    signs = _SIGNS & set(text)
    if text in known or not signs:
        return Strategy("single", (text,))
    name, _, count = text.rpartition("*")
    is_one_judge = name in known or not _SIGNS & set(name)
    if "*" in signs and is_one_judge and count.strip().isdecimal() and 1 <= int(count) <= MOST_SAMPLES:
        return Strategy("single", (name.strip(),), int(count))
    names = tuple(part.strip() for part in text.replace(">", "+").split("+"))
    are_distinct = all(names) and len(set(names)) == len(names)
    if signs == {"+"} and are_distinct:
        return Strategy("jury", names)
    if signs == {">"} and are_distinct and len(names) == 2:
        return Strategy("cascade", names)
    raise InputError(f'"{text}" is no judge or strategy. Give a name, "mini>big", "a+b+c" or "mini*5".')


def _weighted_jury(text: str) -> Strategy:
    if not (jurors := jurors_in(text)):
        raise InputError(f'"{text}" is no weighted jury. Copy it from `judgelake answer`, as in "jury:a=1.5,b=0.7".')
    return Strategy("jury", tuple(juror.judge for juror in jurors), jurors=tuple(jurors))
