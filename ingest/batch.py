"""What a format writes to: prompts, responses, pairs, ratings and readings, each from a numbered row."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from judgelake.content import Content, content_hash, identity, to_parts
from judgelake.errors import InputError
from judgelake.ingest.options import Options
from judgelake.ingest.reading import columns as naming
from judgelake.ingest.reading.blocks import Block
from judgelake.ingest.reading.columns import Columns
from judgelake.ingest.reading.content import ContentReader
from judgelake.ingest.reading.media import Media
from judgelake.ingest.reading.problems import BadFile, BadRow, check_nesting
from judgelake.ingest.reading.row import Dialect, Row, label_key
from judgelake.ingest.reading.source import Source
from judgelake.ingest.spellings import Spellings
from judgelake.ingest.staging import Staging
from judgelake.lake.current import Connection
from judgelake.system.hashing import canonical, derived_id
from judgelake.wording.figures import listed

_LABELS = {"a": "A", "b": "B", "tie": "tie", "none": ""}


@dataclass(frozen=True)
class Format:
    name: str
    detect: Callable[[Source, Options], bool]
    load: Callable[[Source, "Batch"], None]
    dataset: str | None = None
    # A benchmark's own files come first in a command, so that result files can refer to them.
    holds_results: bool = False


class Batch:
    def __init__(self, dataset: str, options: Options, lake: Connection, scratch: Path) -> None:
        self.dataset, self.options, self.lake = dataset, options, lake
        self.staging, self.media = Staging(scratch), Media(options, scratch)
        self.sources: list[Source] = []
        self.notes: Counter[str] = Counter()
        self.spellings = Spellings(lake, self.notes)
        self.judges: dict[str, dict[str, Any]] = {}
        self.mapped: set[str] = set()
        # The columns that a flag named, and that some file has.
        self.found: set[str] = set()
        # Lets a format remember something from one file to the next.
        self.memory: dict[str, Any] = {}
        self._derived_ids: dict[str, set[str]] = {}
        self._unread_values: dict[str, tuple[int, ...]] = {}
        # The names of the judges that run here, and whether any file is a trainer's log.
        self.own_judges: set[str] = set()
        self.is_log = False
        self._row = 0
        self._record: Any = {}
        self._unread: list[str] = []
        if unknown := [side for side in options.labels.values() if side.lower() not in _LABELS]:
            raise InputError(f'--labels maps a value to "{unknown[0]}". Use A, B, tie or none.')
        self._labels = {label_key(value): _LABELS[side.lower()] for value, side in options.labels.items()}

    def begin(self, source: Source) -> None:
        self.sources.append(source)
        self.content = ContentReader(self.media, source.path.parent)
        self.dialect = Dialect(self._labels, self.options.decimal, source.separator == ";")

    def note(self, message: str) -> None:
        """Said once at the end. "{n}" in the message becomes the number of times it was noted."""
        self.notes[message] += 1

    def each(self, items: Iterable[tuple[int, Any]], load: Callable[[Any], None]) -> None:
        """A bad row is recorded and the rest go on, so that all problems are reported together."""
        for self._row, item in items:
            self._record = item
            try:
                if isinstance(item, BadRow):
                    raise item
                load(item)
            except BadRow as problem:
                self.add("problems", {"reason": str(problem)})
            except orjson.JSONEncodeError as error:
                self.add("problems", {"reason": f"it holds text or a number that cannot be stored ({error})"})

    def each_row(
        self,
        source: Source,
        columns: Columns,
        load: Callable[[Row], object],
        quiet: bool = False,
        load_block: Callable[[Block, "Batch"], bool] | None = None,
    ) -> None:
        """Rows under our column names. JSON rows need not all have the same keys.

        `load_block` may take a block of rows at once. One that it declines is read row by row.
        """
        self.columns = known = naming.resolve(
            naming.without(source.columns, self.options.named_columns), columns, self.options.map
        )
        self.mapped |= {
            ours
            for ours, name in self.options.map.items()
            if naming.squeezed(name) == naming.squeezed(known.get(ours, ""))
        }
        used = {*map(naming.squeezed, (*known.values(), *self.options.slice, *self.options.named_columns))}
        self._unread = [name for name in source.columns if name and naming.squeezed(name) not in used]
        if self._unread and not quiet:
            hint = ""
            if "correct" in columns:
                hint = ". Name any that hold ratings with --criteria, and judges' scores with --scores"
            source.notes.append(f"these columns were not read: {', '.join(self._unread[:20])}{hint}")
        layouts: dict[tuple[str, ...], list[tuple[str, str]]] = {}

        def renamed(values: dict[str, Any]) -> None:
            keys = tuple(values)
            if (layout := layouts.get(keys)) is None:
                try:
                    own = naming.without(keys, self.options.named_columns)
                    layout = layouts[keys] = list(naming.resolve(own, columns, self.options.map).items())
                except BadFile as problem:
                    raise BadRow(str(problem)) from None
            load(Row({ours: values[name] for ours, name in layout}, self.dialect))

        if load_block and source.blocks:
            for block in source.blocks():
                if not load_block(block, self):
                    self.each(block.records(), renamed)
        else:
            self.each(source.records(), renamed)
        if self.dialect.has_rounded:
            source.notes.append("labels that are fractions were counted for the nearer side")

    def has_unread_text(self) -> bool:
        values = (self._record.get(name) for name in self._unread)
        return any(isinstance(value, str) and " " in value.strip() for value in values)

    def telling_apart(self, key: str) -> list[str] | None:
        """The unread columns in which this row differs from the first with that key. None if it is the first."""
        own = tuple(hash(str(self._record.get(name))) for name in self._unread)
        if key not in self._unread_values:
            self._unread_values[key] = own
            return None
        first = self._unread_values[key]
        return [name for place, name in enumerate(self._unread) if first[place : place + 1] != own[place : place + 1]]

    def unread_values(self) -> list[str]:
        return [str(self._record.get(name)) for name in self._unread]

    def has_file(self, name: str) -> bool:
        with suppress(BadRow):
            return self.media.find(name, self.content.folder, name) is not None
        return False

    def id_in_lake(self, noun: str, derived: str, former: Callable[[int], str], formats: Iterable[int]) -> str:
        """A pair or a response that was once misread keeps the id it had, so that it replaces its old self.

        `former` gives the id that it would have in a lake of one of these formats.
        """
        if noun not in self._derived_ids:
            query = f"select {noun}_id from before.{noun}s where len({noun}_id) = 20"
            self._derived_ids[noun] = {name for (name,) in self.lake.execute(query).fetchall()}
        known, claimed = self._derived_ids[noun], self.memory.setdefault("claimed ids", {})
        for lake_format in formats if known and derived not in known else ():
            with suppress(BadRow):
                if (old := former(lake_format)) in known and claimed.setdefault(old, derived) == derived:
                    return old
        return derived

    def derived_response_id(self, prompt_id: str, content: Content, generator: str | None, place: int) -> str:
        return derived_id(prompt_id, generator, identity(content), place)

    def named(self, names: Sequence[str]) -> Row:
        """This row's values in the columns that a flag names, under the names as they were typed."""
        theirs = (
            {naming.squeezed(key): v for key, v in self._record.items()}
            if names and isinstance(self._record, dict)
            else {}
        )
        row = Row({name: theirs[key] for name in names if (key := naming.squeezed(name)) in theirs}, self.dialect)
        self.found |= row.values.keys()
        return row

    def _own_slices(self) -> str | None:
        found = self.named(self.options.slice)
        return canonical({name: found.word(name) for name in found.values}) if self.options.slice else None

    def row(self, values: Any, what: str = "it") -> Row:
        if not isinstance(values, dict):
            raise BadRow(f"{what} is missing, or is not a JSON object")
        return Row(values, self.dialect)

    def add(self, table: str, row: dict[str, Any]) -> None:
        row["_file"], row["_row"] = len(self.sources) - 1, self._row
        for kind in ("generator", "criterion"):
            if row.get(kind):
                row[kind] = self.spellings.of(kind, row[kind])
        if table == "human_ratings" or row.get("correct") is not None or row.get("quality") is not None:
            row["label_origin"] = self.options.label_origin
        self.staging.add(table, row)

    def prompt(
        self,
        task: str,
        content: Content | None,
        prompt_id: str | None = None,
        *,
        reference: Content | None = None,
        metadata: Any = None,
        **values: Any,
    ) -> str:
        prompt_id = prompt_id or derived_id(task, identity(content or Content()))
        row = {"prompt_id": prompt_id, "task": task, "reference": to_parts(reference or None), **values}
        self.add("prompts", {**row, **_stored(content), "metadata": metadata_text(metadata)})
        return prompt_id

    def response(
        self,
        prompt_id: str,
        content: Content | None,
        generator: str | None,
        response_id: str | None = None,
        *,
        role: str = "side",
        metadata: Any = None,
        **values: Any,
    ) -> str:
        response_id = response_id or derived_id(prompt_id, generator, identity(content or Content()))
        row = {"response_id": response_id, "prompt_id": prompt_id, "role": role, "generator": generator, **values}
        self.add("responses", {**row, **_stored(content), "metadata": metadata_text(metadata)})
        return response_id

    def pair(
        self,
        pair_id: str | None,
        prompt_id: str,
        sides: Iterable[str],
        label: str | None,
        origin: str | None,
        *,
        metadata: Any = None,
        **values: Any,
    ) -> str:
        a, b = sides
        pair_id = pair_id or derived_id(prompt_id, a, b)
        if differing := self.telling_apart(f"pair {pair_id}") if self._unread else None:
            self.note(
                f"{{n}} rows repeat a pair, differ only in {listed(differing)}, and count once. "
                f"If they are different pairs, give --map id={differing[0]}"
            )
        if self.options.no_labels:
            label, values = None, {**values, "states_label": True}
        if label is None:
            values["labelled_by"] = None
        row = {
            "pair_id": pair_id,
            "prompt_id": prompt_id,
            "response_a_id": a,
            "response_b_id": b,
            "label": label,
            "label_origin": label and (origin or self.options.label_origin or "unspecified"),
            "role": "benchmark" if label else "candidate",
            "metadata": metadata_text(metadata),
            "slices": self._own_slices(),
        }
        self.add("pairs", {"states_label": True, **row, **values})
        return pair_id

    def judge(
        self, named: str | None, mode: str, criteria: Iterable[Mapping[str, Any]] = (), one_of_several: bool = False
    ) -> str:
        """The author of an imported reading."""
        name = (self.options.judge or named or "").strip()
        if one_of_several and self.options.judge:
            name = f"{name}/{named}"
        if not name:
            raise BadRow("it names no judge. Give --judge NAME")
        name = self.spellings.of("judge", name)
        if name not in self.judges:
            self.judges[name] = {"mode": mode, "criteria": list(criteria)}
        return name


def _stored(content: Content | None) -> dict[str, Any]:
    return {"content": to_parts(content), "content_hash": content_hash(content)}


def metadata_text(metadata: Any) -> str | None:
    """Metadata is kept as JSON. Text that is not JSON is kept as a JSON string."""
    if isinstance(metadata, str):
        with suppress(ValueError, RecursionError):
            metadata = json.loads(metadata) if metadata.lstrip()[:1] in ("{", "[") else metadata.strip() or None
    check_nesting(metadata)
    return None if metadata is None else canonical(json.loads(json.dumps(metadata, default=str)))
