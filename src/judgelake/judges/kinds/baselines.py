"""Rules that read nothing. A judge that does not beat them has shown no skill."""

from collections.abc import Callable
from typing import Literal

from pydantic import Field

from judgelake.content import Content, Text
from judgelake.judges.config import JudgeConfig, Site
from judgelake.judges.protocol import Backend, JudgeInput, Reply
from judgelake.system.hashing import coin


def _length(content: Content) -> int:
    return sum(len(part.text) for part in content if isinstance(part, Text))


# Each gives the first response's lead over the second.
RULES: dict[str, Callable[[Content, Content], int]] = {
    "first": lambda a, b: 1,
    "longer": lambda a, b: _length(a) - _length(b),
    "more-images": lambda a, b: len(a.images) - len(b.images),
    "random": lambda a, b: 0,
}


class Config(JudgeConfig):
    FREE = True
    IS_LIGHT = True
    READS_IMAGES = False

    mode: Literal["pairwise"] = "pairwise"
    concurrency: int = Field(1024, ge=1)

    def open(self, site: Site) -> Backend:
        return Baseline(self.kind)


class Baseline:
    def __init__(self, rule: str) -> None:
        self._lead = RULES[rule]

    async def call(self, request: JudgeInput) -> Reply:
        lead = self._lead(*request.responses)
        # The key covers the seed, the order shown and the sample.
        return Reply("A" if lead > 0 or (lead == 0 and coin(request.key)) else "B")

    async def close(self) -> None:
        pass
