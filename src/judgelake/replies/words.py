"""A reply's parts: the judge's own words, and what it quotes."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from judgelake.replies.objects import Object, objects_in
from judgelake.replies.reading import Unusable
from judgelake.replies.thinking import without_thinking

Span = tuple[int, int]
_PLAIN = str.maketrans({"【": "[", "】": "]", "’": "'", "‘": "'", "。": ". ", "\r": None})
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]|<\\|\\w{1,20}\\|>")
_QUOTATION = re.compile(
    r"""```(?:(?!```).)*+(?:```)? | ~~~(?:(?!~~~).)*+(?:~~~)?
    | `[^`\n]{1,600}+`
    | (?<![\w"])"(?!\s)[^"]{1,2000}+"(?!\w) | (?<!\w)'(?!\s)(?:[^'\n]|(?<=\w)'(?=\w)){1,300}+'
    | “[^“”]{1,2000}+” | «[^«»]{1,2000}+» | 「[^「」]{1,2000}+」
    | <(quote|blockquote|code|pre)>[^<]{1,2000}+</\1>
    | ^[ ]{0,3}>[^\n]*+(?:\n[ ]{0,3}>[^\n]*+)*+""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"""(?<!\be\.g)(?<!\bi\.e)[.!?]["'”*)]{0,3}(?:\s|$)|\n""")
_JUDGES_KEYS = re.compile(r"""["'](?:reason\w{0,3}|explanation|analysis|better_response|verdict|winner|score)["']""")
_REACH = 240
# Characters at each end of a reply in which a conclusion is looked for.
_END = 40_000
# Braces and quotes. No judge that means anything by them writes more.
_MOST_JSON_MARKS = 50_000


def plain(text: str) -> str:
    """Without full-width forms and invisible characters."""
    return _INVISIBLE.sub("", text if text.isascii() else unicodedata.normalize("NFKC", text)).translate(_PLAIN)


@dataclass(frozen=True)
class Words:
    """`text` is the reply without its thinking. In `prose`, which is as long, JSON is blanked out."""

    text: str
    prose: str
    objects: Sequence[Object]
    quotations: Sequence[Span]
    is_cut_off: bool

    @classmethod
    def of(cls, reply: str) -> "Words":
        text = plain(without_thinking(reply)).strip()
        if sum(map(text.count, '{}"')) > _MOST_JSON_MARKS:
            raise Unusable
        objects, unclosed = objects_in(text)
        # Repairing an unclosed object would turn half a thought into a verdict.
        cut = next((start for start in unclosed if _is_the_reply(text, start)), len(text))
        objects = [found for found in objects if found.start < cut]
        prose = _blanked(text[:cut], objects)
        return cls(text, prose, objects, [found.span() for found in _QUOTATION.finditer(prose)], cut < len(text))

    @property
    def stretches(self) -> list[Span]:
        """Where a conclusion can stand: anywhere, unless the model was stuck and wrote on and on."""
        length = len(self.prose)
        return [(0, length)] if length <= 2 * _END else [(0, _END), (length - _END, length)]

    def quotation_at(self, position: int) -> Span | None:
        index = bisect_right(self.quotations, (position, len(self.text) + 1)) - 1
        return self.quotations[index] if index >= 0 and position < self.quotations[index][1] else None

    def before(self, position: int) -> str:
        """The sentence up to here. A line that ends in a colon leads into the next."""
        text = self.prose[max(position - _REACH, 0) : position]
        if (led_in := text.rstrip(" \n*>")).endswith(":"):
            text = led_in + " "
        return _SENTENCE_END.split(text)[-1]

    def after(self, position: int) -> str:
        """The rest of the sentence."""
        text = self.prose[position : position + _REACH]
        end = _SENTENCE_END.search(text)
        return text if end is None else text[: end.start() + end[0].startswith("?")]


def _is_the_reply(text: str, start: int) -> bool:
    before = text[max(start - 40, 0) : start].rstrip("[ ")
    if start < 40 and not before.strip("` \n").removeprefix("json"):
        return True
    return before.endswith(("\n", ":")) and bool(_JUDGES_KEYS.match(text[start + 1 : start + 80].lstrip()))


def _blanked(text: str, objects: Sequence[Object]) -> str:
    pieces, at = [], 0
    for found in objects:
        pieces += [text[at : found.start], "…" * len(found.text)]
        at = found.end
    return "".join([*pieces, text[at:]])
