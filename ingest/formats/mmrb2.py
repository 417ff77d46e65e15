"""MMRB2: its built and response-only pair files, its hub dataset, and its judgement files."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from judgelake.content import Content, Image, Text, content_hash, text_content
from judgelake.ingest.batch import Batch, Format, metadata_text
from judgelake.ingest.formats.table import TableFormat, exactly
from judgelake.ingest.options import LABEL_ORIGINS, Options
from judgelake.ingest.reading.content import with_images
from judgelake.ingest.reading.problems import BadRow, quoted
from judgelake.ingest.reading.row import Row, as_text
from judgelake.ingest.reading.source import Source
from judgelake.replies.reading import OVERALL, STATUSES
from judgelake.system.hashing import derived_id

DATASET = "mmrb2"
TASKS = ("t2i", "edit", "interleaved", "reasoning")
ORDERS = ("forward", "reverse")


def _task(batch: Batch) -> str:
    source = batch.sources[-1]
    stated = (source.document or {}).get("task")
    if isinstance(stated, str):
        return stated
    # On the hub the task is a folder's name.
    for index, name in enumerate((source.stem, source.path.parent.name, source.path.parent.parent.name)):
        if index and batch.options.task:
            return batch.options.task
        if found := [task for task in TASKS if task in re.split(r"[^a-z0-9]+", name.lower())]:
            return found[0]
    raise BadRow(f"the file's name holds none of {', '.join(TASKS)}. Rename it, or give --task")


def _add_pair(
    row: Row, batch: Batch, prompt: Content | None, sides: Sequence[tuple[Content | None, str | None]]
) -> None:
    source, metadata = row.word("prompt_source"), row.structure("prompt_metadata")
    task, pair_id = _task(batch), row.required("id" if "id" in row else "pair_id")
    category = metadata.get("category") if isinstance(metadata, dict) else None
    category = ", ".join(map(str, category)) if isinstance(category, list) else as_text(category, "category")
    slices = {
        "source": source,
        "category": row.word("category") if "category" in row else category,
        "metadata": metadata,
    }
    prompt_id = row.word("prompt_id") or derived_id(
        task, source, metadata_text(metadata) if metadata else content_hash(prompt) or pair_id
    )
    # Should two prompts share their source and metadata, each must still be shown as it is.
    seen = batch.memory.setdefault("mmrb2 prompts", {})
    if seen.setdefault(prompt_id, content_hash(prompt)) != content_hash(prompt):
        prompt_id = derived_id(prompt_id, content_hash(prompt))
    batch.prompt(task, prompt, prompt_id, benchmark=row.word("benchmark") if "benchmark" in row else DATASET, **slices)
    ids = [
        batch.response(prompt_id, content, generator, derived_id(pair_id, side) if content is None else None)
        for side, (content, generator) in zip("AB", sides, strict=True)
    ]
    origin = row.choice("label_origin", LABEL_ORIGINS) or batch.options.label_origin or "human"
    authors = row.structure("labelled_by")
    batch.pair(
        pair_id, prompt_id, ids, row.side("chosen"), origin, labelled_by=authors and [*map(str, authors)], **slices
    )
    _add_ratings(batch, pair_id, row.structure("human_annotations"), row.structure("raters"))


def _add_ratings(batch: Batch, pair_id: str, annotations: Any, raters: Any) -> None:
    """MMRB2 does not say who rated, so raters are numbered within each pair."""
    shared = {"criterion": OVERALL, "anonymous": not raters}
    if isinstance(annotations, list):
        names = (
            raters if isinstance(raters, list) and len(raters) == len(annotations) else range(1, len(annotations) + 1)
        )
        for rater, value in zip(names, annotations, strict=True):
            rating = batch.row({"human_annotations": value}).number("human_annotations")
            values = {"pair_id": pair_id, "rater": str(rater), "rating": rating, "scale_low": 1, "scale_high": 6}
            if rating is not None:
                batch.add("human_ratings", {**shared, **values})
    elif isinstance(annotations, dict):
        for side in "AB":
            grades = annotations.get(f"response_{side.lower()}_ratings") or []
            for rater, grade in enumerate(grades if isinstance(grades, list) else [grades], 1):
                values = {"side_of": pair_id, "side": side, "rater": str(rater), "grade": as_text(grade, "a grade")}
                batch.add("human_ratings", {**shared, **values, "anonymous": True})
    elif annotations is not None:
        raise BadRow(f"human_annotations {quoted(annotations)} is neither a list nor an object")


def _content(batch: Batch, parts: Any, name: str, folder: str) -> Content:
    if not isinstance(parts, list):
        raise BadRow(f'{name} must be a list of ["text" | "image", value] parts')
    found: list[Text | Image] = []
    for part in parts:
        if not (
            isinstance(part, list) and len(part) == 2 and part[0] in ("text", "image") and isinstance(part[1], str)
        ):
            raise BadRow(f'{name} holds {quoted(part)}, which is not a ["text" | "image", value] part')
        found += text_content(part[1]) if part[0] == "text" else [_image(batch, part[1], name, folder)]
    return Content(found)


def _image(batch: Batch, path: str, name: str, folder: str) -> Image:
    base = batch.content.folder
    for place in (path, f"{folder}/{path}"):
        if batch.media.find(place, base, name):
            return batch.media.image(place, base, name)
    batch.note("{n} images are absent. Their pairs serve imported verdicts, and are never sent to a judge")
    return Image(None, PurePosixPath(path).name)


def _load_pairs(source: Source, batch: Batch) -> None:
    def load(values: Any) -> None:
        row = batch.row(values)
        parts = row.get("prompt_content")
        prompt = _content(batch, parts, "prompt_content", "input_images") if parts else None
        sides = []
        for name in ("response_a", "response_b"):
            side = batch.row(row.get(name), name)
            parts = side.values.get("response_content", "")
            sides.append((None if parts is None else _content(batch, parts, name, "images"), side.word("model_name")))
        _add_pair(row, batch, prompt, sides)

    batch.each(source.records(), load)


def _is_pairs(source: Source, options: Options) -> bool:
    if not {"response_a", "response_b"} <= set(source.columns):
        return False
    sides = (row.get("response_a") for row in source.first_rows())
    return any(isinstance(side, dict) and "response_content" in side for side in sides)


def _load_hub_row(row: Row, batch: Batch) -> None:
    def content(name: str) -> Content:
        text = text_content((row.text(f"{name}_text") or "").strip())
        # MMRB2 lists a text's images in the order of their marks, whatever the numbers are.
        images = batch.content.images(row, f"{name}_images")
        return with_images(text, images, f"{name}_text", as_in_format=1) or Content()

    sides = [(content(name), row.word(f"{name}_model")) for name in ("response_a", "response_b")]
    _add_pair(row, batch, content("prompt") or None, sides)


def _is_judgements(source: Source, options: Options) -> bool:
    entries = islice((source.document or {}).values(), 100)
    return any(isinstance(entry, dict) and not entry.keys().isdisjoint(ORDERS) for entry in entries)


def _entries(orders: Any, order: str) -> list[dict[str, Any]]:
    listed = (orders.get(order) if isinstance(orders, dict) else None) or []
    if not isinstance(listed, list):
        return [{}]
    return [entry if isinstance(entry, dict) else {} for entry in listed]


def _evaluators(pairs: Any) -> set[str]:
    found = (entry.get("evaluator") for orders in pairs for order in ORDERS for entry in _entries(orders, order))
    return {name.strip() for name in found if isinstance(name, str) and name.strip()}


def _load_judgements(source: Source, batch: Batch) -> None:
    document = source.document or {}
    of_file = _evaluators(document.values())

    def load(item: tuple[str, Any]) -> None:
        pair_id, orders = item
        batch.row(orders, f"the entry for {quoted(pair_id)}")
        usual = of_file if len(of_file) == 1 else _evaluators([orders])
        for order in (order for order in ORDERS if order in orders):
            if not isinstance(orders[order] or [], list):
                raise BadRow(f"{order} must be a list of judgements")
            samples: Counter[str] = Counter()
            # An empty order is an attempt that gave no verdict.
            for entry in _entries(orders, order) or [{}]:
                named = batch.row(entry).word("evaluator") or (min(usual) if len(usual) == 1 else None)
                judge = batch.judge(named, "pairwise")
                slot = {"pair_id": pair_id.strip(), "judge": judge, "shown_order": order, "sample": samples[judge]}
                batch.add("judgments", {**slot, **_reading(batch, entry)})
                samples[judge] += 1

    batch.each(enumerate(document.items(), 1), load)


def _reading(batch: Batch, entry: dict[str, Any]) -> dict[str, Any]:
    given = str(entry["judgement"]) if entry.get("judgement") not in (None, "") else None
    verdict = {"A": "A", "B": "B", "TIE": "tie"}.get((given or "").strip().upper())
    metadata = entry.get("metadata") if isinstance(entry.get("metadata"), dict) else {}
    details = batch.row(metadata)
    confidence, status = None, details.get("status")
    with suppress(BadRow):  # It is the judge's own word, and may be anything.
        confidence = details.number("confidence")
    reply = details.get("reply")
    if "reply" not in details and metadata:
        reply = json.dumps(metadata, ensure_ascii=False)
    failure = status if status in STATUSES[1:] else "unparseable"
    return {
        "criterion": OVERALL,
        "verdict": verdict,
        "given_verdict": given,
        "status": "ok" if verdict else failure,
        "confidence": confidence if confidence is not None and 0 <= confidence <= 1 else None,
        "origin": "given",
        "reply": reply and str(reply),
        "cost_usd": details.number("cost_usd"),
    }


PAIRS = Format("mmrb2", _is_pairs, _load_pairs, DATASET)
JUDGEMENTS = Format("mmrb2-judgements", _is_judgements, _load_judgements, DATASET, holds_results=True)
HUB = TableFormat(
    "mmrb2",
    exactly(
        *(f"{name}_{part}" for name in ("prompt", "response_a", "response_b") for part in ("text", "images")),
        *("pair_id", "response_a_model", "response_b_model", "chosen"),
        *("prompt_source", "prompt_metadata", "human_annotations"),
    ),
    ["pair_id response_a_text response_a_images response_b_text response_b_images"],
    _load_hub_row,
    DATASET,
)
