"""What the `pairs`, `candidates` and `prompts` formats share: a prompt, and responses to it."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from judgelake.content import Content, Turn, flattened, identity, text_content, turns_of
from judgelake.ingest.batch import Batch
from judgelake.ingest.reading.cells import unpacked
from judgelake.ingest.reading.content import (
    LIST,
    ContentReader,
    is_request,
    offered_tools,
    split_dialogues,
    transcript,
    with_images,
)
from judgelake.ingest.reading.problems import BadRow
from judgelake.ingest.reading.row import Row, as_text
from judgelake.system.hashing import derived_id

# The text, image and video columns of one response.
Side = tuple[str, str, str]
# What may stand around the prompt, and belongs to it.
SURROUNDINGS = {
    "system": ("system_prompt", "system_message"),
    "tools": (),
    "history": (),
    "messages": ("conversations",),
    "input": (),
}
COLUMNS = {
    **SURROUNDINGS,
    "prompt": ("question", "instruction", "query", "caption", "problem", "prompt_text", "prompt_content"),
    "prompt_id": ("problem_id",),
    "prompt_image": ("prompt_images", "input_image", "input_images", "source_image", "question_image"),
    "prompt_video": ("input_video",),
    "task": (),
    "source": ("prompt_source",),
    "category": (),
    "reference": ("reference_answer", "ground_truth", "gold_answer"),
    "reference_image": (),
    "metadata": ("prompt_metadata",),
    "checklist": (),
}


def contents(
    row: Row, batch: Batch, sides: Sequence[Side], reader: ContentReader | None = None
) -> tuple[Content | None, list[Content | None]]:
    """The prompt, and a response for each side."""
    reader = reader or batch.content
    texts = [text for text, _, _ in sides]
    is_first_format = reader.as_in_format == 1
    prompt, responses = (not is_first_format and _in_rounds(row, texts)) or _as_given(row, batch, reader, texts)
    prompt = _surrounded(row, reader, prompt)
    images = reader.images(row, "prompt_image", "prompt_video") or reader.images(row, "loose_image")
    if prompt and not reader.as_in_format and identity(Content(prompt.images)) == identity(Content(images)):
        images = []  # Trainers put a row's images into its messages, and keep their column too.
    return with_images(prompt, images, "prompt", reader.as_in_format) or None, [
        with_images(response, reader.images(row, image, video), text, reader.as_in_format)
        for response, (text, image, video) in zip(responses, sides, strict=True)
    ]


def former_ids(
    row: Row, batch: Batch, sides: Sequence[Side], models: Sequence[str], lake_format: int
) -> tuple[str, list[str]]:
    """The ids of the prompt and the responses that this row's content gave them in a lake of that format."""
    if lake_format == 1:
        had_images = "chosen" in row and batch.columns.get("loose_image") == "images"
        unread = {*SURROUNDINGS, *([] if had_images else ["loose_image"])}
        row = Row({name: value for name, value in row.values.items() if name not in unread}, row.dialect)
    prompt, responses = contents(row, batch, sides, replace(batch.content, as_in_format=lake_format))
    prompt_id = row.word("prompt_id") or derived_id(task_of(row, batch), identity(prompt or Content()))
    each = zip(models, responses, strict=True)
    return prompt_id, [derived_id(prompt_id, row.word(model), identity(found or Content())) for model, found in each]


def _as_given(
    row: Row, batch: Batch, reader: ContentReader, texts: list[str]
) -> tuple[Content | None, list[Content | None]]:
    prompt = _request(row, reader)
    is_implicit = prompt is None and len(texts) == 2 and not row.values.keys() & {"prompt", "prompt_id"}
    dialogues = [reader.turns(row, text) or (is_implicit and transcript(row.get(text))) or [] for text in texts]
    if not (texts and all(dialogues)):
        responses = [reader.read(row, text) for text in texts]
        has_images = any("image" in name or "video" in name for name in row.values)
        return (is_implicit and not has_images and _shared_start(row, batch, texts)) or (prompt, responses)
    opening, endings = split_dialogues(dialogues, _end_of_prompt(reader, prompt, dialogues))
    shared = flattened(opening) if opening else Content()
    # The messages usually repeat the prompt, and may hold earlier turns besides.
    repeats = prompt is None or (prompt.text.strip() in shared.text and len(prompt.images) <= len(shared.images))
    return shared if repeats and shared else Content([*(prompt or ()), *shared]), [*map(flattened, endings)]


def _end_of_prompt(
    reader: ContentReader, prompt: Content | None, dialogues: list[list[Turn]]
) -> Callable[[Turn], bool]:
    """Which turns, among messages that stand for a response, can be the last of its prompt."""
    if not reader.as_in_format and prompt and dialogues[0][0].role == "assistant":
        return lambda turn: False
    # A tool's result belongs to the response that called the tool, unless its rival has the same one.
    return is_request if not reader.as_in_format and len(dialogues) == 1 else lambda turn: turn.role != "assistant"


def _request(row: Row, reader: ContentReader) -> Content | None:
    """The prompt and Alpaca's `input`; or else the conversation so far."""
    prompt, given = reader.read(row, "prompt"), row.get("input")
    if isinstance(given, dict) and "messages" not in given:
        given = None
    more = reader.read(row, "input") if given else None
    if prompt and more and more.text.strip() in prompt.text and not more.images:
        more = None
    if prompt or more:
        return Content([*(prompt or ()), *(more or ())])
    turns = reader.turns(row, "messages") or []
    # A conversation may end with one of the responses.
    asked = turns[:-1] if turns and turns[-1].role == "assistant" else turns
    return flattened(asked) if asked else prompt


def _shared_start(row: Row, batch: Batch, texts: list[str]) -> tuple[Content | None, list[Content | None]] | None:
    """TRL's implicit prompt. Any text that was not read could be the real prompt, so then there is no guessing."""
    wholes = [row.get(text) for text in texts]
    if not all(isinstance(whole, str) for whole in wholes) or batch.has_unread_text():
        return None
    common = os.path.commonprefix(wholes)  # noqa: RUF071 (texts, not paths)
    end = max(common.rfind(" "), common.rfind("\n"), 0) if " " in "".join(wholes) else len(common)
    if not common[:end].strip():
        return None
    batch.note("{n} rows have no prompt, so the start that both responses share was taken for it")
    return text_content(common[:end].strip()), [text_content(whole[end:].lstrip()) for whole in wholes]


def _in_rounds(row: Row, texts: list[str]) -> tuple[Content | None, list[Content | None]] | None:
    """Chatbot Arena's form: a list of the user's turns, and for each side a list of its replies."""
    asked, *answered = (unpacked(row.get(name), LIST) for name in ("prompt", *texts))
    if not answered or not all(_is_texts(each) and len(each) == len(asked) for each in (asked, *answered)):
        return None

    def dialogue(replies: list[str | None]) -> Content:
        rounds = ((("user", user), ("assistant", reply)) for user, reply in zip(asked, replies, strict=True))
        return flattened([Turn(role, text_content(text or "")) for each in rounds for role, text in each][1:])

    return text_content(asked[0] or ""), [dialogue(replies) for replies in answered]


def _is_texts(value: Any) -> bool:
    return bool(value) and isinstance(value, list) and all(item is None or isinstance(item, str) for item in value)


def _surrounded(row: Row, reader: ContentReader, prompt: Content | None) -> Content | None:
    """The system prompt, the tools and earlier turns open the prompt."""
    if not prompt or row.values.keys().isdisjoint(("system", "tools", "history")):
        return prompt
    turns = turns_of(prompt, "user")
    system = reader.read(row, "system") if turns[0].role != "system" else None
    opening = [Turn("system", system)] if system and system.text.strip() else []
    opening += [*offered_tools(row.get("tools")), *_history(row, reader)]
    return flattened([*opening, *turns]) if opening else prompt


def _history(row: Row, reader: ContentReader) -> list[Turn]:
    if turns := reader.turns(row, "history"):
        return turns
    rounds = unpacked(row.get("history"), LIST)
    if not isinstance(rounds, list):
        text = as_text(rounds, "history")
        return [Turn("user", text_content(text))] if text else []
    if not all(_is_texts(each) and len(each) == 2 for each in rounds):
        raise BadRow("history must be a list of messages, or of [request, reply] pairs")
    said = (zip(("user", "assistant"), each, strict=True) for each in rounds)
    return [Turn(role, text_content(text or "")) for each in said for role, text in each]


def slices(row: Row, batch: Batch) -> dict[str, Any]:
    return {"source": row.word("source"), "category": row.word("category"), "metadata": metadata_of(row, batch)}


def metadata_of(row: Row, batch: Batch) -> Any:
    """A plain column that is mapped to `metadata` becomes the one key of that name."""
    value, column = row.get("metadata"), batch.options.map.get("metadata")
    is_keyed = isinstance(value, dict) or str(value).lstrip().startswith("{")
    return {column: value} if column and "metadata" in row and not is_keyed else value


def add_prompt(row: Row, batch: Batch, content: Content | None, prompt_id: str | None) -> str:
    reader = batch.content
    reference = with_images(reader.read(row, "reference"), reader.images(row, "reference_image"), "reference")
    about = slices(row, batch)
    if checklist := checklist_of(row):
        others = Row({"metadata": about["metadata"]}, row.dialect).structure("metadata") or {}
        if not isinstance(others, dict):
            raise BadRow("beside a checklist, metadata must be a JSON object")
        about["metadata"] = {**others, "checklist": checklist}
    return batch.prompt(task_of(row, batch), content, prompt_id, reference=reference, **about)


def checklist_of(row: Row) -> list[str]:
    """A list of questions, or a cell with one on each line."""
    listed = unpacked(row.get("checklist"), LIST)
    if not isinstance(listed, list):
        listed = [line for line in (row.text("checklist") or "").splitlines() if line.strip()]
    if not all(isinstance(question, str) and question.strip() for question in listed):
        raise BadRow("checklist must be a list of questions, each of them text")
    return [question.strip() for question in listed]


def task_of(row: Row, batch: Batch) -> str:
    return row.word("task") or batch.options.task or "general"
