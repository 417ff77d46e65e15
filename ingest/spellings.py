"""Names that differ only in case or spacing, such as "New" and "new ", are one name."""

from collections import Counter

from judgelake.lake.current import Connection
from judgelake.replies.reading import OVERALL

_IN_THE_LAKE = {
    "generator": "select generator as name from before.responses",
    "criterion": """
        select criterion as name from before.scores union all select criterion from before.human_ratings
        union all select criterion from before.judgments""",
    # Judges are shared between datasets, so one that is in the lake is never taken for another.
    "judge": "select null::text as name",
}


class Spellings:
    """A name is spelled as the dataset most often has it, or else as it first comes."""

    def __init__(self, lake: Connection, notes: Counter[str]) -> None:
        self._lake, self._notes = lake, notes
        self._by_folded: dict[str, dict[str, str]] = {}
        self._seen: dict[tuple[str, str], str] = {}

    def of(self, kind: str, name: str) -> str:
        if kind == "criterion" and name == OVERALL:
            return name
        if (kind, name) not in self._seen:
            spelled = self._seen[kind, name] = self._known(kind).setdefault(_folded(name), name)
            if spelled != name:
                note = f'the {kind} "{name}" was read as "{spelled}", from which it differs only in case or spaces'
                self._notes[note] += 1
        return self._seen[kind, name]

    def _known(self, kind: str) -> dict[str, str]:
        if kind not in self._by_folded:
            query = f"select name from ({_IN_THE_LAKE[kind]}) where name is not null group by all order by count(*), 1"
            self._by_folded[kind] = {_folded(name): name for (name,) in self._lake.execute(query).fetchall()}
        return self._by_folded[kind]


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())
