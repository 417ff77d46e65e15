"""Fields inside other fields, which a flag names with dots: `--map prompt=input.question`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import orjson

from judgelake.ingest.reading.columns import squeezed
from judgelake.ingest.reading.grids import Record
from judgelake.ingest.reading.source import Source


def with_nested(source: Source, names: Sequence[str]) -> Source:
    """Each such name becomes a column, in place of the field that holds it."""
    columns = {squeezed(column): column for column in source.columns}
    paths = {
        name: [columns[squeezed(name.split(".")[0])], *name.split(".")[1:]]
        for name in names
        if "." in name and squeezed(name) not in columns and squeezed(name.split(".")[0]) in columns
    }
    head = source.first_rows(1000) if paths else []
    paths = {name: path for name, path in paths.items() if any(_at(row, path) is not None for row in head)}
    if not paths:
        return source
    holders = {path[0] for path in paths.values()}

    def records() -> Iterator[Record]:
        for number, record in source.records():
            if isinstance(record, dict):
                rest = {name: value for name, value in record.items() if name not in holders}
                record = rest | {name: _at(record, path) for name, path in paths.items()}
            yield number, record

    kept = [column for column in source.columns if column not in holders]
    return replace(source, columns=[*kept, *paths], records=records, blocks=None)


def _at(value: Any, path: Sequence[str]) -> Any:
    """A number picks from a list. A cell of a CSV file may hold the JSON as text."""
    for key in path:
        if isinstance(value, str):
            with suppress(ValueError):
                value = orjson.loads(value)
        if isinstance(value, list):
            value = {str(number): item for number, item in enumerate(value)}
        value = value.get(key) if isinstance(value, dict) else None
    return value
