"""Rows that a loaded judge is handed, read as ingest reads a file's, and not written."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from judgelake.content import Content, Text
from judgelake.errors import InputError
from judgelake.ingest.batch import Batch, metadata_text
from judgelake.ingest.formats import pairs, prompted
from judgelake.ingest.formats.prompted import Side
from judgelake.ingest.options import Options
from judgelake.ingest.reading.columns import Columns, resolve, squeezed
from judgelake.ingest.reading.frames import plain
from judgelake.ingest.reading.media import OutOfReach
from judgelake.ingest.reading.problems import BadFile, BadRow
from judgelake.ingest.reading.row import Row
from judgelake.ingest.reading.source import Source
from judgelake.system import scratch

_PICTURES = {"loose_image": ("image", "images")}
_SINGLE = {**prompted.COLUMNS, **_PICTURES, "response": (), "response_image": (), "video": ()}
_SIDE = ("response", "response_image", "video")
_LAYOUTS: dict[str, tuple[Columns, list[Side]]] = {
    "responses": (_SINGLE, [_SIDE]),
    "completions": ({name: others for name, others in _SINGLE.items() if name != "video"}, [_SIDE]),
    "pairs": (pairs.BY_SIDE.columns, pairs.SIDES),
}
_OF_THE_PROMPT = {*prompted.SURROUNDINGS, "prompt", "prompt_image", "prompt_video", *_PICTURES, "task"}


@dataclass(frozen=True)
class Read:
    """A prompt and its responses as the lake would store them, with the bytes of their images by hash."""

    prompt: dict[str, Any]
    responses: list[dict[str, Any]]
    names_task: bool
    images: dict[str, bytes]


class _Unwritten(Batch):
    def __init__(self, options: Options, folder: Path, source: Source) -> None:
        super().__init__("", options, None, folder)  # type: ignore[arg-type]
        self.begin(source)
        self.rows: list[dict[str, Any]] = []

    def add(self, table: str, row: dict[str, Any]) -> None:
        self.rows.append(row)


def read(layout: str, columns: Mapping[str, Any], extras: Collection[str], image_root: Path | None) -> list[Read]:
    """Of the columns that a judge could be shown, `reference` and `metadata` are read only if they are in `extras`.

    Files are opened only under `image_root`, and not at all without one.
    """
    known, sides = _LAYOUTS[layout]
    wanted = _OF_THE_PROMPT.union(*sides, *(_columns_for(extra) for extra in extras))
    given = {name: values for name, values in columns.items() if values is not None}
    try:
        names = resolve(given, {ours: others for ours, others in known.items() if ours in wanted}, {})
    except BadFile as problem:
        raise InputError(f"{str(problem).partition('. Choose')[0]}. Give only one.") from None
    names |= {extra: name for extra in extras for name in given if _is_column_of(extra, name)}
    lists = _of_one_length({ours: (name, given[name]) for ours, name in names.items()}, layout)
    rows = [dict(zip(lists, values, strict=True)) for values in zip(*lists.values(), strict=True)]
    if layout != "pairs":
        _place_loose_images(rows)
    with scratch.folder() as folder:
        source = Source((image_root or folder / "nowhere") / "rows", "rows", [], lambda: iter(()))
        batch = _Unwritten(Options(), folder, source)
        batch.media.encode_ahead(value for row in rows for value in row.values())
        contents: dict[str, bytes] = {}
        return [_read_row(number, values, batch, sides, contents) for number, values in enumerate(rows)]


def _place_loose_images(rows: list[dict[str, Any]]) -> None:
    """`image` is the prompt's if the response is given apart from it, and is otherwise the response."""
    are_all_blank = all(isinstance(row["response"], str | None) and not row["response"] for row in rows)
    for row in rows:
        if "loose_image" in row and "response_image" not in row and (are_all_blank or row["response"] is None):
            row["response_image"] = row.pop("loose_image")


def _columns_for(extra: str) -> list[str]:
    return ["reference", "reference_image"] if extra == "reference" else ["metadata"]


def _is_column_of(extra: str, name: str) -> bool:
    """A plain column fills the key of its name, as it does under --map metadata=NAME."""
    return extra.startswith("metadata.") and squeezed(extra.removeprefix("metadata.")) == squeezed(name)


def _of_one_length(columns: Mapping[str, tuple[str, Any]], layout: str) -> dict[str, list[Any]]:
    plurals = {"prompt": "prompts", "response": layout, "response_a": "responses_a", "response_b": "responses_b"}
    lists: dict[str, list[Any]] = {}
    for ours, (name, values) in sorted(columns.items(), key=lambda column: column[0] != "prompt"):
        if isinstance(values, str | bytes | Content | Mapping) or not isinstance(values, Iterable):
            raise InputError(f"{plurals.get(ours, name)} must be a list, with one value for each item.")
        if getattr(values, "ndim", 0) == 3 and len(values) != len(lists.get("prompt", ())):
            raise InputError(f"{plurals.get(ours, name)} has the shape of one image. Give a batch, or a list, of them.")
        lists[ours] = list(values)
    for ours, values in lists.items():
        if len(values) != len(lists["prompt"]):
            what = plurals.get(ours, columns[ours][0])
            raise InputError(f"there are {len(lists['prompt'])} prompts and {len(values)} {what}. Give one for each.")
    return lists


def _read_row(
    number: int, values: dict[str, Any], batch: _Unwritten, sides: Sequence[Side], data: dict[str, bytes]
) -> Read:
    # A policy must not be able to hide text from its judge, or to break a step, by writing JSON.
    literal = {text: [Text(values[text])] for text, _, _ in sides if isinstance(values.get(text), str)}
    batch.rows = []
    try:
        row = Row(plain({**values, **literal}), batch.dialect)
        row.values["metadata"] = _metadata(row)
        prompt, responses = prompted.contents(row, batch, sides)
        if None in responses or (prompt is None and row.get("prompt") is None):
            raise BadRow("its response is missing" if None in responses else "its prompt is missing")
        prompt_id = prompted.add_prompt(row, batch, prompt or Content(), None)
        for response in responses:
            batch.response(prompt_id, response, None, role="candidate", metadata=row.get("metadata"))
    except OutOfReach as error:
        if batch.content.folder.exists():
            raise InputError(f"item {number}: {error}.") from None
        raise InputError(f"item {number}: a served judge opens no files. Send an image as a data URL.") from None
    except (BadRow, RecursionError, UnicodeError, orjson.JSONEncodeError) as error:
        raise InputError(f"item {number}: {error}.") from None
    parts = (part for stored in batch.rows for name in ("content", "reference") for part in stored.get(name) or ())
    hashes = {part["sha256"] for part in parts if part["sha256"]}
    data |= {sha256: batch.media.files[sha256].read_bytes() for sha256 in hashes - data.keys()}
    return Read(batch.rows[0], batch.rows[1:], bool(row.word("task")), {sha256: data[sha256] for sha256 in hashes})


def _metadata(row: Row) -> Any:
    loose = {
        name.removeprefix("metadata."): value for name, value in row.values.items() if name.startswith("metadata.")
    }
    keyed = orjson.loads(metadata_text(row.get("metadata")) or "null")
    if not loose:
        return keyed
    return {**loose, **keyed} if isinstance(keyed, dict) else loose
