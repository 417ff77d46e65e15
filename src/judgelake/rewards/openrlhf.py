"""OpenRLHF sends a prompt and its response as one text, in the policy's chat template. This takes them apart again."""

import re
from typing import Any

from judgelake.errors import InputError

# What opens a turn in the templates of ChatML, Llama 3, Gemma 3 and 4, Phi and DeepSeek.
_TURN = re.compile(
    r"""<\|im_start\|>(\w+)(?:\n|<\|im_sep\|>) | <\|start_header_id\|>(\w+)<\|end_header_id\|>\n\n
    | <start_of_turn>(\w+)\n | <\|turn>(\w+)\n | <[|｜](system|user|assistant)[|｜]>\n?""",
    re.VERBOSE | re.IGNORECASE,
)
_SPECIAL = r"(?:<[|｜][\w▁]{1,30}[|｜]>|</?s>|<(?:bos|eos|pad|end_of_turn|turn\|)>)"
_FIRST_SPECIALS = re.compile(rf"\A(?:\s*{_SPECIAL})+")
_PLACEHOLDER = re.compile(r"<image(?:_\d+)?>|<\|(?:image(?:_pad|_\d+)?|vision_start)\|?>|<start_of_image>|\[IMG\]")
# A prompt that was cut is known by this many of its last characters, or more.
_LEAST_OVERLAP = 16
_LAST_SPECIAL = re.compile(rf"{_SPECIAL}\s{{0,4}}\Z")
_INSTRUCTION = re.compile(r"(?:<s>)?\s?\[INST\] ?(.*?) ?\[/INST\]\s?", re.DOTALL)


def split(queries: list[Any], prompts: list[Any]) -> tuple[list[Any], list[str]]:
    """Each prompt, as chat messages where its template is a known one, and each response."""
    if len(queries) != len(prompts) or not all(isinstance(text, str) for text in (*queries, *prompts)):
        raise InputError('"query" and "prompts" must be lists of text, of one length.')
    responses = []
    for number, (query, prompt) in enumerate(zip(queries, prompts, strict=True)):
        if has_placeholder(prompt):
            raise InputError(
                f"item {number}: its prompt has a place for an image, and OpenRLHF sends no images. The judge would "
                "score without seeing it, so call /reward from a reward function of your own, with prompt_image."
            )
        if (start := _start_of_response(query, prompt)) is None:
            raise InputError(f'item {number}: its "query" does not hold its prompt, so the response cannot be found.')
        responses.append(_without_ending(query[start:]))
    return [_messages(prompt) for prompt in prompts], responses


def has_placeholder(prompt: str) -> bool:
    return bool(_PLACEHOLDER.search(prompt))


def on_unit_scale(reward: float, ends: tuple[float, float] | None) -> float:
    """OpenRLHF takes `scores` to be from 0 to 1, and drops the groups whose mean is at either end."""
    low, high = ends or (0, 1)
    if low >= 0 and high <= 1:
        low, high = 0, 1
    return min(max((reward - low) / (high - low), 0), 1) if high > low else 0.5


def _start_of_response(query: str, prompt: str) -> int | None:
    """OpenRLHF cuts the start off a long prompt, so the query may begin with only its end."""
    if prompt in query:
        return query.index(prompt) + len(prompt)
    ending = prompt[-_LEAST_OVERLAP:]
    ends = [found.start() + len(ending) for found in re.finditer(f"(?={re.escape(ending)})", query)]
    # The cut may fall inside a character, which is then decoded as a replacement.
    overlaps = (end for end in reversed(ends) if prompt.endswith(query[:end].lstrip("\ufffd ")))
    return next(overlaps, None)


def _messages(prompt: str) -> Any:
    if (single := _INSTRUCTION.fullmatch(prompt)) and "[INST]" not in single[1]:
        return single[1]
    if not (openings := list(_TURN.finditer(prompt))):
        return prompt
    ends = [*(opening.start() for opening in openings[1:]), len(prompt)]
    turns = [
        {"role": next(filter(None, opening.groups())).lower(), "content": _without_ending(prompt[opening.end() : end])}
        for opening, end in zip(openings, ends, strict=True)
    ]
    # DeepSeek's system prompt has no marker of its own.
    if system := _without_ending(_FIRST_SPECIALS.sub("", prompt[: openings[0].start()])).strip():
        turns.insert(0, {"role": "system", "content": system})
    # The last only opens the turn that the response fills.
    return turns[:-1] if len(turns) > 1 and turns[-1]["role"].lower() in ("assistant", "model") else turns


def _without_ending(text: str) -> str:
    """Only the end is trimmed: a token in the middle of a response is the policy's own doing."""
    end = len(text)
    while special := _LAST_SPECIAL.search(text, max(end - 40, 0), end):
        end = special.start()
    return text[:end]
