"""Data that is already in memory: a DataFrame, an Arrow table, a Hugging Face dataset or a list of dictionaries."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import PIL.Image
import pyarrow as pa

from judgelake.content import Text
from judgelake.errors import InputError
from judgelake.ingest.reading import arrow_files
from judgelake.ingest.reading.grids import Record
from judgelake.ingest.reading.problems import BadRow
from judgelake.ingest.reading.source import Source, of_records
from judgelake.material import arrays

NAME = "data"


def source_of(data: Any) -> Source:
    """Paths in it start from the current folder."""
    path = Path.cwd() / NAME
    if isinstance(data, Mapping) and any(hasattr(split, "features") for split in data.values()):
        raise InputError(f'the data has several splits. Choose one, as in data["{next(iter(data))}"].')
    if hasattr(data, "features") and hasattr(data, "__len__"):
        # As Arrow, an image is its original bytes.
        data = data.with_format("arrow")[:].replace_schema_metadata(data.features.arrow_schema.metadata)
    elif hasattr(data, "to_arrow"):
        data = data.to_arrow()
    if isinstance(data, pa.Table):
        return Source(path, NAME, *arrow_files.of_batches(data.schema, lambda: data.to_batches(256)))
    if isinstance(data, pd.DataFrame):
        rows = (data.reset_index() if data.index.name and data.index.name not in data else data).to_dict("records")
    elif isinstance(data, Iterable) and not isinstance(data, Mapping | bytes):
        rows = list(data)
    else:
        raise InputError("the data must be a path, a DataFrame, an Arrow table, a dataset or a list of dictionaries.")

    def records() -> Iterator[Record]:
        for number, row in enumerate(rows, 1):
            yield number, plain(dict(row)) if isinstance(row, Mapping) else BadRow("it is not a dictionary")

    return of_records(path, NAME, records)


def dataset_for(source: Source) -> str:
    """Named by its rows, so that two tables that the caller did not name never count as one."""
    found = hashlib.sha256()
    for _, row in source.records():
        found.update(json.dumps(row, default=_as_text).encode())
    return f"{NAME}-{found.hexdigest()[:8]}"


def _as_text(value: Any) -> str:
    if arrays.is_array(value):
        value = value.tolist()
    data = value.tobytes() if isinstance(value, PIL.Image.Image) else value
    return hashlib.sha256(data).hexdigest() if isinstance(data, bytes) else str(value)


def plain(value: Any) -> Any:
    """Python's own lists, numbers and None, from NumPy's and pandas'."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Text):
        return ["text", value.text]
    if value is pd.NA or value is pd.NaT:
        return None
    if arrays.is_array(value):
        return list(value) if value.ndim == 4 else value
    return plain(value.tolist()) if hasattr(value, "tolist") else value
