"""From the names in a file's header to ours."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from judgelake.ingest.reading.problems import BadFile

# Our name for each column, with the other names that it usually goes by.
Columns = Mapping[str, tuple[str, ...]]


@lru_cache(maxsize=4096)
def squeezed(name: str) -> str:
    """ "Response A", "response-a" and "responseA" are one name."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name)).lower()


def without(names: Iterable[str], others: Iterable[str]) -> list[str]:
    unwanted = set(map(squeezed, others))
    return [name for name in names if squeezed(name) not in unwanted]


def counts_from_zero(names: Collection[str]) -> bool:
    """Whether the two sides are numbered 0 and 1, as in response_0 and response_1, rather than 1 and 2."""
    stems = (name[:-1] for name in names if re.search(r"\D0$", name))
    return any(f"{stem}1" in names and f"{stem}2" not in names for stem in stems)


def _counted_from_zero(name: str) -> str:
    return re.sub(r"[12]$", lambda digit: str(int(digit[0]) - 1), squeezed(name))


def resolve(names: Iterable[str], columns: Columns, mapped: Mapping[str, str], strict: bool = True) -> dict[str, str]:
    """Their name for each of ours. --map comes first, then our own name, then the usual others."""
    theirs: dict[str, list[str]] = {}
    for name in names:
        theirs.setdefault(squeezed(name), []).append(name)
    explicit = {ours: squeezed(name) for ours, name in mapped.items() if ours in columns and squeezed(name) in theirs}
    spelled = _counted_from_zero if counts_from_zero(theirs) else squeezed
    found = {}
    for ours, others in columns.items():
        free = [key for key in dict.fromkeys(map(spelled, (ours, *others))) if key not in explicit.values()]
        keys = [explicit[ours]] if ours in explicit else [key for key in free if key in theirs]
        matches = theirs[keys[0]] if keys[:1] == [squeezed(ours)] else [name for key in keys for name in theirs[key]]
        if len(matches) > 1 and matches.count(mapped.get(ours, "")) == 1:
            matches = [mapped[ours]]
        if len(matches) > 1 and strict:
            first, second = matches[:2]
            cure = "Rename one" if first == second else f"Choose with --map {ours}={first}"
            raise BadFile(f'the columns "{first}" and "{second}" could both be {ours}. {cure}')
        if matches:
            found[ours] = matches[0]
    return found
