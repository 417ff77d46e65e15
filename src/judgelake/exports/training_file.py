"""Rows for training, as JSON Lines or as Parquet that Hugging Face `datasets` loads with its images."""

import itertools
import json
import secrets
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from judgelake.content import Content, Text, from_parts
from judgelake.errors import InputError
from judgelake.exports.dataset import Dataset
from judgelake.wording.notes import say

IMAGES = pa.list_(pa.struct([("bytes", pa.binary()), ("path", pa.string())]))
_FOR_BENCHMARKING_ONLY = {"mmrb2": "MMRB2 is licensed under CC BY-NC 4.0, for benchmarking only"}


def split(stored: Any, text: str, images: str) -> dict[str, Any]:
    """Content as a text column and an image column. <image_N> marks an image that has text after it."""
    content = from_parts(stored)
    if Content(content[len(content) - len(content.images) :]).text == "":
        return {text: content.text, images: content.images}
    numbers = itertools.count()
    marked = (part.text if isinstance(part, Text) else f"<image_{next(numbers)}>" for part in content)
    return {text: "\n".join(marked), images: content.images}


def write(
    data: Dataset, path: Path, columns: Mapping[str, pa.DataType], rows: Iterable[dict[str, Any]], cure: str
) -> str:
    """Written under another name first, so that a failure leaves no half file. `cure` is for when there are no rows."""
    if path.suffix not in (".jsonl", ".parquet"):
        raise InputError(f"{path}: the name must end in .jsonl or .parquet.")
    for row in data.rows("select distinct benchmark from lake.prompts where dataset = $dataset"):
        if terms := _FOR_BENCHMARKING_ONLY.get(row["benchmark"]):
            say(f"Warning: {terms}. Training on it goes against its licence, and spoils it as a test.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        count = (_write_lines if path.suffix == ".jsonl" else _write_parquet)(data, draft, columns, iter(rows))
        if not count:
            raise InputError(f"there is nothing to export. {cure}")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return f"{count:,} rows"


def _write_lines(data: Dataset, path: Path, columns: Mapping[str, pa.DataType], rows: Iterator[dict[str, Any]]) -> int:
    count = 0
    with path.open("w", encoding="utf-8") as file:
        for row in rows:
            if any(row[name] for name, kind in columns.items() if kind == IMAGES):
                raise InputError("these rows have images, which JSON Lines cannot hold. Name a .parquet file.")
            file.write(json.dumps({name: row.get(name) for name, kind in columns.items() if kind != IMAGES}) + "\n")
            count += 1
    return count


def _write_parquet(
    data: Dataset, path: Path, columns: Mapping[str, pa.DataType], rows: Iterator[dict[str, Any]]
) -> int:
    pictures = [name for name, kind in columns.items() if kind == IMAGES]
    features = {name: [{"_type": "Image"}] for name in pictures}
    schema = pa.schema(columns, metadata={"huggingface": json.dumps({"info": {"features": features}})})
    count = 0
    with pq.ParquetWriter(path, schema) as writer:
        while batch := list(itertools.islice(rows, 100)):
            for row in batch:
                row.update(
                    (name, [{"bytes": data.lake.image(image.sha256)} for image in row[name]]) for name in pictures
                )
            writer.write_table(pa.Table.from_pylist(batch, schema))
            count += len(batch)
    return count
