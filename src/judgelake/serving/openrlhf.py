"""OpenRLHF sends a prompt and its response as one text, in the policy's chat template. This takes them apart again."""

import re
from typing import Any

from judgelake.errors import InputError

# What opens a turn in the templates of ChatML, Llama 3, Gemma, Phi and DeepSeek.
_TURN = re.compile(
    r"""<\|im_start\|>(\w+)(?:\n|<\|im_sep\|>) | <\|start_header_id\|>(\w+)<\|end_header_id\|>\n\n
    | <start_of_turn>(\w+)\n | <[|｜](system|user|assistant)[|｜]>\n?""",
    re.VERBOSE | re.IGNORECASE,
)
_SPECIAL = r"(?:<[|｜][\w▁]{1,30}[|｜]>|</?s>|<(?:bos|eos|pad|end_of_turn)>)"
_LAST_SPECIAL = re.compile(rf"{_SPECIAL}\s{{0,4}}\Z")
_INSTRUCTION = re.compile(r"(?:<s>)?\s?\[INST\] ?(.*?) ?\[/INST\]\s?", re.DOTALL)


def split(queries: list[Any], prompts: list[Any]) -> tuple[list[Any], list[str]]:
    """Each prompt, as chat messages where its template is a known one, and each response."""
    if len(queries) != len(prompts) or not all(isinstance(text, str) for text in (*queries, *prompts)):
        raise InputError('"query" and "prompts" must be lists of text, of one length.')
    responses = []
    for number, (query, prompt) in enumerate(zip(queries, prompts, strict=True)):
        if prompt not in query:
            raise InputError(f'item {number}: its "query" does not hold its prompt, so the response cannot be found.')
        responses.append(_without_ending(query[query.index(prompt) + len(prompt) :]))
    return [_messages(prompt) for prompt in prompts], responses


def _messages(prompt: str) -> Any:
    if (single := _INSTRUCTION.fullmatch(prompt)) and "[INST]" not in single[1]:
        return single[1]
    if not (openings := list(_TURN.finditer(prompt))):
        return prompt
    ends = [*(opening.start() for opening in openings[1:]), len(prompt)]
    turns = [
        {"role": next(filter(None, opening.groups())), "content": _without_ending(prompt[opening.end() : end])}
        for opening, end in zip(openings, ends, strict=True)
    ]
    # The last only opens the turn that the response fills.
    return turns[:-1] if len(turns) > 1 and turns[-1]["role"].lower() in ("assistant", "model") else turns


def _without_ending(text: str) -> str:
    """Only the end is trimmed: a token in the middle of a response is the policy's own doing."""
    end = len(text)
    while special := _LAST_SPECIAL.search(text, max(end - 40, 0), end):
        end = special.start()
    return text[:end]
