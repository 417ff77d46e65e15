"""Settings that change numbers, as the lake keeps them."""

import json
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from judgelake.errors import JudgelakeError
from judgelake.lake import locks
from judgelake.lake.schema import SETTINGS
from judgelake.lake.store import Lake

PROMPTS = "prompts.version"
# Followed by a dataset's name: the share of its prompts that is held out.
HELD_OUT = "held_out."


def load(lake: Lake) -> dict[str, Any]:
    """Reads only this one small table, so it stays quick on a large lake."""
    with locks.reading(lake):
        files = [lake.read(f"{SETTINGS.name}/{name}") for name in lake.files(SETTINGS, lake.runs())]
    try:
        parts = [pq.ParquetFile(pa.BufferReader(data)).read() for data in files]
    except (pa.ArrowInvalid, OSError) as error:
        raise JudgelakeError(f"a file in {lake.url}/settings is damaged: {error} Restore it from a backup.") from None
    rows = sorted((row for part in parts for row in part.to_pylist()), key=lambda row: (row["run"], row["seq"]))
    return {row["name"]: json.loads(row["value"]) for row in rows}


def save(lake: Lake, values: Mapping[str, Any]) -> None:
    saved = load(lake)
    changed = [{"name": k, "value": json.dumps(v)} for k, v in values.items() if saved.get(k) != _as_saved(v)]
    lake.commit("settings", {SETTINGS: changed})


def _as_saved(value: Any) -> Any:
    return json.loads(json.dumps(value))
