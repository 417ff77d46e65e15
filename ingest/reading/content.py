"""Prompts and responses as files hold them: text, lists of parts, or chat messages."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judgelake.content import Content, Image, Text, Turn, flattened, text_content
from judgelake.ingest.reading.cells import unpacked
from judgelake.ingest.reading.media import Media, is_picture
from judgelake.ingest.reading.problems import BadRow, check_nesting, quoted
from judgelake.ingest.reading.row import Row, as_text

_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "bot": "assistant"}
_NUMBERED_MARKER, _BARE_MARKER = re.compile(r"<image_(\d+)>"), re.compile("<image>")
_MESSAGE_LIST = re.compile(r"""\[\s*\{\s*(["'])(?:role|content|from)\1""")
_MESSAGES = re.compile(r"""\[?\s*\{\s*(["'])(?:role|content|from|value|parts|messages)\1""")
LIST = re.compile(r"""\[\s*(?:["'\[{]|null\b|-?\d|\])""")
_TRANSCRIPT_TURN = re.compile(r"(?:\A\s*|\n\n)(Human|Assistant): ?")
_WORDS = ("content", "value", "parts", "text")
_CALLS = ("tool_calls", "function_call")
_TOOL_RESULT = "Tool result: "
_THINKING = ("thinking", "reasoning", "redacted_thinking")


@dataclass(frozen=True)
class ContentReader:
    """With `as_in_format`, it reads as the release of that lake format did, to find the rows that such lakes hold."""

    media: Media
    folder: Path
    as_in_format: int | None = None

    def turns(self, row: Row, name: str) -> list[Turn] | None:
        """The messages in a column, or None if it holds something else."""
        value = unpacked(row.get(name), _MESSAGE_LIST if self.as_in_format == 1 else _MESSAGES)
        if isinstance(value, dict) and "messages" in value:
            inner = self.turns(Row({name: value["messages"]}, row.dialect), name)
            return inner and [*offered_tools(value.get("tools")), *inner]
        messages = [value] if isinstance(value, dict) else value
        if not (isinstance(messages, list) and messages and all(map(is_message, messages))):
            return None
        check_nesting(messages)
        return [self._turn(message, name) for message in messages]

    def _turn(self, message: dict[str, Any], name: str) -> Turn:
        role = str(message.get("role") or message["from"]).lower()
        if message.keys().isdisjoint((*_WORDS, *_CALLS)):
            raise BadRow(f'{name} holds a message with no "content". Its keys are: {", ".join(message)}')
        words = next((message[key] for key in _WORDS if message.get(key) is not None), None)
        listed = [] if self.as_in_format == 1 else [message[key] for key in _CALLS if message.get(key)]
        calls = [_tool_call(call) for each in listed for call in (each if isinstance(each, list) else [each])]
        return Turn(_ROLES.get(role, role), Content([*self.parts(words, name), *calls]))

    def parts(self, value: Any, name: str) -> Content:
        if not isinstance(value, list | dict) and not is_picture(value):
            return text_content(as_text(value, name) or "")
        items = value if isinstance(value, list) else [value]
        if len(items) > 1 and all(isinstance(item, str) for item in items):
            raise BadRow(
                f"{name} holds a list of {len(items)} texts, where one is expected. Give each a row of its own"
            )
        return Content(part for item in items for part in self._part(item, name))

    def _part(self, item: Any, name: str) -> Sequence[Text | Image]:
        kind = value = None
        if is_picture(item):
            return [self.media.image(item, self.folder, name)]
        if isinstance(item, str):
            return text_content(item)
        if isinstance(item, list) and len(item) == 2:
            kind, value = item
        elif isinstance(item, dict):
            kind = str(item.get("type") or next(iter(item), "")).removeprefix("input_").removeprefix("output_")
            if kind in _THINKING:
                return []
            if kind in ("tool_use", "function_call", "functionCall"):
                return [_tool_call(item.get(kind, item))]
            if kind in ("tool_result", "function_response", "functionResponse"):
                return text_content(f"{_TOOL_RESULT}{_as_json(item.get('content') or item.get(kind))}")
            value = next((item[key] for key in (kind, "image_url", "url", "path", "value") if item.get(key)), None)
            source = item.get("source")
            if isinstance(source, dict):
                value = source.get("url") or f"data:;base64,{source.get('data')}"
        if kind == "text":
            return text_content(as_text(value, name) or "")
        if kind in ("image", "image_url"):
            # A bare {"type": "image"} marks where the next image of the image column goes.
            return [Image(None) if value is None else self.media.image(value, self.folder, name)]
        if kind == "video" and isinstance(value, str):
            return self.media.frames(value, self.folder, name)
        raise BadRow(f'{name} holds {quoted(item)}. Give text, ["text" | "image", value] parts, or chat messages')

    def images(self, row: Row, name: str, video: str = "") -> list[Image]:
        value = unpacked(row.get(name), LIST)
        if _is_blank(value):
            value = []
        values = value if isinstance(value, list) else [value]
        found = [self.media.image(item, self.folder, name) for item in values]
        if video and (path := row.word(video)):
            found += self.media.frames(path, self.folder, video)
        return found

    def read(self, row: Row, name: str) -> Content | None:
        """None where the value is missing. Several turns are written out with their roles."""
        if turns := self.turns(row, name):
            return flattened(turns)
        return None if _is_missing(row.get(name)) else self.parts(row.get(name), name)


def is_message(item: Any) -> bool:
    return isinstance(item, dict) and bool(item.get("role") or item.get("from"))


def _as_json(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _tool_call(call: Any) -> Text:
    function = call.get("function") if isinstance(call, dict) and isinstance(call.get("function"), dict) else call
    if not isinstance(function, dict):
        return Text(f"Tool call: {_as_json(call)}")
    arguments: Any = next(
        (function[key] for key in ("arguments", "input", "args") if function.get(key) is not None), {}
    )
    return Text(f"Tool call: {function.get('name') or function.get('function')}({_as_json(arguments)})")


def offered_tools(tools: Any) -> list[Turn]:
    is_empty = _is_blank(tools) or tools in ([], "[]")
    return [] if is_empty else [Turn("system", text_content(f"Tools that may be called: {_as_json(tools)}"))]


def transcript(text: Any) -> list[Turn] | None:
    """Turns written as "Human: …" and "Assistant: …" with a blank line between, or None for other text."""
    pieces = _TRANSCRIPT_TURN.split(text) if isinstance(text, str) else []
    if len(pieces) < 3 or pieces[0] or pieces[1] != "Human":
        return None
    said = zip(pieces[1::2], pieces[2::2], strict=True)
    return [Turn("user" if speaker == "Human" else "assistant", text_content(words.strip())) for speaker, words in said]


def _is_missing(value: Any) -> bool:
    return value is None or (not is_picture(value) and value != value)


def _is_blank(value: Any) -> bool:
    return _is_missing(value) or (isinstance(value, str) and not value.strip())


def split_dialogues(
    dialogues: Sequence[list[Turn]], ends_prompt: Callable[[Turn], bool]
) -> tuple[list[Turn], list[list[Turn]]]:
    """The opening turns that all share, up to the last one that can end a prompt, and what follows."""
    shared = 0
    for count, turns in enumerate(zip(*(dialogue[:-1] for dialogue in dialogues), strict=False), 1):
        if any(turn != turns[0] for turn in turns):
            break
        shared = count if ends_prompt(turns[0]) else shared
    return dialogues[0][:shared], [dialogue[shared:] for dialogue in dialogues]


def is_request(turn: Turn) -> bool:
    """Some formats hand a tool's result back in the user's role."""
    return turn.role in ("system", "developer", "user") and not turn.content.text.startswith(_TOOL_RESULT)


def with_images(
    content: Content | None, images: Sequence[Image], name: str, as_in_format: int | None = None
) -> Content | None:
    """Images go where the text marks them, as <image_1>, <image> or an empty image part, and otherwise after it."""
    if content is None:
        return Content(images) if images else None
    numbers = [int(number[:9]) for number in _NUMBERED_MARKER.findall(content.text)] if images else []
    is_bare = as_in_format != 1 and 0 < content.text.count("<image>") <= len(images) and not numbers
    marker = _BARE_MARKER if is_bare else _NUMBERED_MARKER
    remaining = _in_the_order_of(numbers, images, name) if numbers and not as_in_format else list(images)
    parts = list[Text | Image]()
    for part in content:
        if isinstance(part, Text) and images and marker.search(part.text):
            for index, piece in enumerate(marker.split(part.text)[:: 1 + marker.groups]):
                parts += [*([_next_image(remaining, name)] if index else ()), *text_content(piece.strip())]
        else:
            parts.append(_next_image(remaining, name) if part == Image(None) else part)
    return Content([*parts, *remaining])


def _in_the_order_of(numbers: Sequence[int], images: Sequence[Image], name: str) -> list[Image]:
    """The numbers count from 1, or from 0 if one of them is 0. Images that none of them names come last."""
    first = 0 if 0 in numbers else 1
    if max(numbers) - first >= len(images):
        raise BadRow(f"{name} marks more images than the row has: <image_{max(numbers)}>, among {len(images)}")
    unnamed = [image for number, image in enumerate(images, first) if number not in numbers]
    return [*(images[number - first] for number in numbers), *unnamed]


def _next_image(remaining: list[Image], name: str) -> Image:
    if not remaining:
        raise BadRow(f"{name} marks more images than the row has")
    return remaining.pop(0)
