"""Several responses in one row, ranked or scored, as in Nectar and UltraFeedback. They load as candidates."""

import re
from typing import Any

from judgelake.content import Content, flattened
from judgelake.ingest.batch import Batch, Format
from judgelake.ingest.formats import prompted
from judgelake.ingest.formats.table import TableFormat
from judgelake.ingest.options import Options
from judgelake.ingest.reading.cells import unpacked
from judgelake.ingest.reading.columns import resolve
from judgelake.ingest.reading.content import LIST, is_message, transcript
from judgelake.ingest.reading.problems import BadRow
from judgelake.ingest.reading.row import Row
from judgelake.ingest.reading.source import Source

_IMAGE_FILE = re.compile(r"\S.{0,300}\.(?:png|jpe?g|webp|gif)", re.IGNORECASE)
_TEXTS = ("response", "answer", "text", "content", "output", "completion")
_SCORES = ("overall_score", "score", "rating", "reward", "fine-grained_score")


def _load(row: Row, batch: Batch) -> None:
    items = unpacked(row.get("responses"), LIST)
    if not isinstance(items, list) or not items:
        raise BadRow("responses must be a list that is not empty")
    described = [_described(row, number, item, len(items)) for number, item in enumerate(items)]
    prompt_id = prompted.add_prompt(row, batch, _prompt(row, batch), row.word("prompt_id"))
    qualities, ids = _qualities(batch, described), []
    for number, (each, quality) in enumerate(zip(described, qualities, strict=True)):
        response_id = row.word("id") and f"{row.word('id')}/{number}"
        content, model = _response(each, batch), each.word("model")
        # Two equal responses may be ranked apart, so the place in the list is part of the id.
        response_id = response_id or batch.derived_response_id(prompt_id, content, model, number)
        ids.append(batch.response(prompt_id, content, model, response_id, role="candidate", quality=quality))
    if len(ids) == 2:
        a, b = qualities
        label = None if a is None or b is None else "A" if a > b else "B" if b > a else "tie"
        batch.pair(row.word("id"), prompt_id, ids, label, None, **prompted.slices(row, batch))


def _prompt(row: Row, batch: Batch) -> Content:
    prompt, _ = prompted.contents(row, batch, [])
    if prompt is None:
        raise BadRow("prompt is empty")
    # Nectar's prompts are transcripts that end on an empty turn.
    turns = [turn for turn in transcript(prompt.text) or () if turn.content]
    return flattened(turns) if turns and not prompt.images else prompt


def _described(row: Row, number: int, item: Any, count: int) -> Row:
    """One response, with its rank, score and model, from its own fields or from lists beside it."""
    own = item if isinstance(item, dict) and not is_message(item) and not item.keys().isdisjoint(_TEXTS) else {}
    values = {
        "response": next((own[key] for key in _TEXTS if key in own), item),
        "score": next((own[key] for key in _SCORES if key in own), None),
        **{key: own.get(key) for key in ("rank", "model")},
    }
    for name in ("rank", "score", "model"):
        if (listed := unpacked(row.get(f"{name}s"), LIST)) in (None, ""):
            continue
        if not isinstance(listed, list) or (len(listed) != count and name != "model"):
            raise BadRow(f"{name}s must be a list with one entry for each of the {count} responses")
        if values[name] is None and len(listed) == count:
            values[name] = listed[number]
    return Row(values, row.dialect)


def _qualities(batch: Batch, described: list[Row]) -> list[float | None]:
    ranks = [each.number("rank") for each in described]
    known = [rank for rank in ranks if rank is not None]
    if not known:
        return [each.score("score") for each in described]
    batch.note("each rank was read as its own response's place, where the lowest is the best")
    return [None if rank is None else float(sum(other > rank for other in known)) for rank in ranks]


def _response(each: Row, batch: Batch) -> Content:
    value = each.get("response")
    if isinstance(value, str) and _IMAGE_FILE.fullmatch(value) and (" " not in value or batch.has_file(value)):
        return Content(batch.content.images(each, "response"))
    return batch.content.read(each, "response") or Content()


TABLE = TableFormat(
    "ranked",
    {
        **prompted.COLUMNS,
        "id": (),
        "loose_image": ("image", "images"),
        "responses": ("response", "answers", "completions", "generations", "outputs", "candidates"),
        "ranks": ("rank", "ranking", "rankings", "human_ranking"),
        "scores": ("ratings", "rewards"),
        "models": ("generation_models", "model_names"),
    },
    ["prompt|messages|input responses"],
    _load,
)


def _detect(source: Source, options: Options) -> bool:
    if TABLE.missing(source.columns, options):
        return False
    columns = resolve(source.columns, TABLE.columns, options.map, strict=False)
    is_ranked = bool(columns.keys() & {"ranks", "scores"}) or columns["responses"].lower() != "response"
    # In a CSV file, one response may well be a JSON list.
    firsts = [row.get(columns["responses"]) for row in source.first_rows(1)]
    firsts = [unpacked(value, LIST) if is_ranked else value for value in firsts]
    return any(
        isinstance(value, list) and value and (is_ranked or all(isinstance(v, str) for v in value)) for value in firsts
    )


FORMAT = Format(TABLE.name, _detect, TABLE.as_format().load)
