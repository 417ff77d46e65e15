"""The whole vocabulary of a judge. The first four names are public; the rest is for judge kinds."""

import re
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from judgelake.content import Content, Turn, turns_of

Mode = Literal["pairwise", "pointwise", "listwise", "generate"]
# All that a call shows: its mode, its prompt and its responses, with hashes in place of images.
Display = list[Any]
Score = float | Sequence[float] | Mapping[str, float | Sequence[float]]


@dataclass(frozen=True)
class Verdict:
    """`choice` is `A` for the response shown first, `B` for the second, or `tie`."""

    choice: Literal["A", "B", "tie"]
    confidence: float | None = None
    reasoning: str | None = None


class Unsupported(Exception):
    """Raise this for input that the judge cannot take. It shows as not applicable, not as a wrong answer."""


class PairwiseJudge(Protocol):
    """Any callable that says which of two responses is better. It may be `async`."""

    def __call__(self, prompt: Content, a: Content, b: Content, /) -> Verdict | str | Awaitable[Verdict | str]:
        """A verdict, or a reply to read one from, such as "A"."""


class PointwiseJudge(Protocol):
    """Any callable that scores one response, as a whole, by steps or by criteria. It may be `async`."""

    def __call__(self, prompt: Content, response: Content, /) -> Score | Awaitable[Score]:
        """A score, one score per step, or either of those per criterion. Higher is better."""


@dataclass(frozen=True, slots=True)
class JudgeInput:
    """All that one call displays. For a prompted judge, `prompt` is the whole message."""

    mode: Mode
    prompt: Content
    responses: tuple[Content, ...] = ()
    sample: int = 0
    key: str = ""
    # The JSON schema that the reply must follow, if the judge asks for structured output.
    schema: Mapping[str, Any] | None = None
    # The most tokens to write, which a budget adds where the settings have no limit.
    output_limit: int | None = None

    @property
    def turns(self) -> list[Turn]:
        """The prompt and its one response, as a conversation for a reward model's chat template."""
        return [*turns_of(self.prompt, "user"), *turns_of(self.responses[0], "assistant")]


@dataclass(frozen=True, slots=True)
class Reply:
    """`outcome` is `ok`, `refused`, `truncated` or `unsupported`, and is decided before the text is read."""

    text: str
    outcome: str = "ok"
    thinking: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    # Those of the cache's writes that are kept for an hour, and cost more.
    cache_write_1h_tokens: int | None = None
    # What else the provider says of the call that changes its price, such as the service tier.
    terms: tuple[tuple[str, str], ...] = ()
    input_truncated: bool = False
    served_model: str | None = None
    conversions: tuple[str, ...] = ()


# Waiting cures these.
TEMPORARY = frozenset({"rate_limit", "server", "timeout", "connection"})
# Nothing but the user cures these, and every other call would fail alike.
FATAL = frozenset({"credentials", "quota", "not_found", "parameter", "probabilities"})
# These are about one input, and say nothing of the next.
OF_ONE_INPUT = frozenset({"too_large", "reply_too_large", "image"})

_LOGIN = re.compile(r"(?<=://)[^/\s]+@")


class CallFailed(Exception):
    """`cause` is one of the above, `request` for another rejection, `exception` for a judge's own code, or `cut`
    for a reply that needs more room than a budget gave it.

    `billed` is set if the provider may charge for the call all the same, and holds any usage that it reported.
    """

    def __init__(self, cause: str, message: str, retry_after: float | None = None, billed: Reply | None = None) -> None:
        # The message is saved and printed, and HTTP clients quote a proxy's address with its password.
        super().__init__(_LOGIN.sub("", message))
        self.cause = cause
        self.retry_after = retry_after
        self.billed = billed


class Backend(Protocol):
    """A loaded judge. It knows nothing of Ray or the lake."""

    async def call(self, request: JudgeInput) -> Reply: ...

    async def close(self) -> None: ...
