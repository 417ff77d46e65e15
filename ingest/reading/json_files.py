"""JSON Lines, JSON arrays and single JSON objects. Lines and large arrays are streamed."""

import itertools
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

import ijson
import orjson

from judgelake.ingest.reading.encoding import lines, too_long
from judgelake.ingest.reading.grids import Record
from judgelake.ingest.reading.problems import MAX_DOCUMENT_BYTES, MAX_NESTING, MAX_ROW_BYTES, BadFile, BadRow

_NEXT_VALUE = re.compile(r"\S")
_TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep"
_DECODER = json.JSONDecoder(strict=False)


def _record(number: int, value: Any) -> Record:
    return number, value if isinstance(value, dict) else BadRow("it is not a JSON object with named fields")


def _parsed(line: str) -> Any:
    with suppress(ValueError):
        return orjson.loads(line)
    return _DECODER.decode(line.lstrip("\ufeff"))  # Python writes NaN, which orjson refuses.


def is_json_lines(path: Path, encoding: str) -> bool:
    """Whether any of the first lines is a whole object, as no line of an indented document is."""
    with path.open(encoding=encoding) as file:
        pieces = lines(file) if ".jsonl" in path.name.lower() else iter(lambda: file.readline(MAX_ROW_BYTES), "")
        head = list(itertools.islice(filter(str.strip, pieces), 3))
    for index, line in enumerate(head if len(head) > 1 else []):
        with suppress(ValueError, RecursionError):
            if isinstance(_parsed(line), dict) and (index == 0 or (line[0] == "{" and head[0].strip()[-1] not in "[{")):
                return True
    return False


def line_records(path: Path, encoding: str) -> Iterator[Record]:
    with path.open(encoding=encoding) as file:
        yield from records_of_lines(file, 1)


def records_of_lines(file: TextIO, first_row: int) -> Iterator[Record]:
    for number, line in enumerate(lines(file), first_row):
        try:
            if not line.isspace():
                yield _record(number, _parsed(line))
        except ValueError as error:
            where = f"{error.msg} at character {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else error
            yield number, BadRow(f"it is not valid JSON: {where}")
        except RecursionError:
            yield number, BadRow(_TOO_DEEP)


class _Metered:
    """A text file as UTF-8 bytes, which refuses to give more than one row's worth between two rows."""

    def __init__(self, file: TextIO) -> None:
        self.row, self.since_row, self._file = 1, 0, file

    def read(self, size: int) -> bytes:
        self.since_row += size
        if self.since_row > MAX_ROW_BYTES + size:
            raise too_long(self.row)
        return self._file.read(size).encode()


def array_records(path: Path, encoding: str) -> Iterator[Record]:
    """For an array too large to hold."""
    with path.open(encoding=encoding) as file:
        metered = _Metered(file)
        try:
            for value in ijson.items(metered, "item", use_float=True, buf_size=2**22):
                yield _record(metered.row, value)
                metered.row, metered.since_row = metered.row + 1, 0
        except ijson.JSONError as error:
            reason = str(error).splitlines()[0]
            raise BadFile(
                f"it is not valid JSON: {reason}. If it holds NaN, save it as JSON Lines", metered.row
            ) from None


def values(path: Path, encoding: str) -> list[Any]:
    """One JSON value, or several written one after another."""
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise BadFile(f"it is larger than {MAX_DOCUMENT_BYTES // 2**20:,} MB. Use JSON Lines")
    text, found, at = path.read_text(encoding), [], 0
    # A comma after the last row is how a loop writes an array.
    text = text[:-100] + re.sub(r",\s*\]\s*\Z", "]", text[-100:])
    try:
        while start := _NEXT_VALUE.search(text, at):
            value, at = _DECODER.raw_decode(text, start.start())
            found.append(value)
    except RecursionError:
        raise BadFile(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        cut = ". The file may be cut off" if error.pos >= len(text.rstrip()) else ""
        raise BadFile(f"it is not valid JSON: {error.msg} (line {error.lineno}){cut}") from None
    except ValueError as error:
        raise BadFile(f"it is not valid JSON: {error}") from None
    return found


def document_records(found: list[Any]) -> Iterator[Record]:
    """The objects themselves, or the rows under a wrapper such as {"data": […]}."""
    if isinstance(found[0], list):
        if len(found) > 1:
            raise BadFile("something follows its JSON array. Keep one array, or use JSON Lines")
        found = found[0]
    elif len(found) == 1 and (rows := _rows_of_a_table(found[0])):
        found = rows
    elif len(found) == 1:
        tables = [
            value
            for key, value in found[0].items()
            if key.lower() in ("data", "rows", "records", "items", "pairs", "examples", "results") or len(found[0]) == 1
            if isinstance(value, list) and (not value or isinstance(value[0], dict))
        ]
        found = tables[0] if len(tables) == 1 else found
    return itertools.starmap(_record, enumerate(found, 1))


def _rows_of_a_table(document: dict[str, Any]) -> list[Any]:
    """From a header beside lists of values, as MLflow saves them; columns, as pandas does; or rows by their ids."""
    names, data = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(data, list) and all(isinstance(row, list) for row in data):
        if uneven := [number for number, row in enumerate(data, 1) if len(row) != len(names)]:
            raise BadFile(f"it has {len(names)} columns, and this row has another number of values", uneven[0])
        return [dict(zip(map(str, names), row, strict=True)) for row in data]
    parts = list(document.values())
    if len(parts) < 2 or not all(isinstance(part, dict) and part for part in parts):
        return []
    if all(part.keys() == parts[0].keys() for part in parts) and all(key.isdigit() for key in parts[0]):
        return [{name: column[key] for name, column in document.items()} for key in parts[0]]
    shared = set(parts[0]).intersection(*parts)
    return [{"id": key, **row} for key, row in document.items()] if shared else []
