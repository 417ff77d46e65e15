"""From a request to what its judge is handed, and from the reply to a row of the lake. Workers and batches share it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from judgelake.content import Content, Image, from_identity
from judgelake.judges.judge import Judge
from judgelake.judges.protocol import CallFailed, JudgeInput, Reply
from judgelake.lake.store import DamagedImage
from judgelake.material.images import UnreadableImage
from judgelake.replies.reading import storable
from judgelake.runner.budget import MOST_OUTPUT
from judgelake.runner.request import Request

# A placeholder such as "x" is no secret, and replacing it would do damage.
_SHORTEST_SECRET = 8


def input_for(judge: Judge, request: Request, image: Callable[[str], bytes]) -> JudgeInput:
    assert request.ask.display is not None
    mode, prompt, responses = request.ask.display
    contents = [from_identity(parts) for parts in (prompt, *responses)]
    if judge.config.READS_IMAGES:
        contents = [_with_images(content, image) for content in contents]
    return JudgeInput(
        mode=mode,
        prompt=contents[0],
        responses=tuple(contents[1:]),
        sample=request.sample,
        key=request.key,
        schema=judge.schema(request.ask, request.task),
        output_limit=request.output_limit,
    )


def _with_images(content: Content, image: Callable[[Any], bytes]) -> Content:
    try:
        return Content(Image(p.sha256, data=image(p.sha256)) if isinstance(p, Image) else p for p in content)
    except FileNotFoundError as error:
        raise CallFailed("image", f"an image is missing from the lake; ingest its file again ({error})") from None
    except DamagedImage as error:
        raise CallFailed("image", str(error)) from None


def unless_cut(ending: Reply | CallFailed, output_limit: int | None) -> Reply | CallFailed:
    """A reply that our own limit cut is no answer of the judge's. It fails, and is asked for again with more room."""
    if not isinstance(ending, Reply) or ending.outcome != "truncated" or not output_limit:
        return ending
    has_reached_it = ending.output_tokens is None or ending.output_tokens >= 0.9 * output_limit
    if has_reached_it and output_limit < MOST_OUTPUT:
        return CallFailed("cut", f"the reply needs more than {output_limit:,} tokens", billed=ending)
    return ending


def call_row(judge: Judge, ending: Reply | CallFailed, key: str | None, is_batch: bool = False) -> dict[str, Any]:
    """The columns of `calls` that say how an attempt ended. `cause` is set if it failed."""
    if isinstance(ending, Reply):
        reply, cause, may_be_billed = ending, None, ending.outcome != "unsupported"
    else:
        outcome, cause = ("refused", None) if ending.cause == "refused" else ("error", ending.cause)
        message = without_secrets(ending, [key, *judge.config.secrets()])
        reply = replace(ending.billed or Reply(""), text=message, outcome=outcome)
        may_be_billed = ending.billed is not None
    has_usage = reply.outcome != "error" or reply.input_tokens is not None
    price = judge.config.price()
    return {
        "judge": judge.name,
        "judge_version": judge.version,
        "outcome": reply.outcome,
        "cause": cause,
        "reply": without_secrets(reply.text, [key]),
        "thinking": without_secrets(reply.thinking, [key]) if reply.thinking else None,
        "input_tokens": reply.input_tokens,
        "output_tokens": reply.output_tokens,
        "cache_read_tokens": reply.cache_read_tokens,
        "cache_write_tokens": reply.cache_write_tokens,
        "cost_usd": judge.config.cost(reply, is_batch) if may_be_billed and has_usage else None,
        "is_list_price": bool(price and price.is_listed),
        "may_be_billed": may_be_billed,
        "is_batch": is_batch,
        "input_truncated": reply.input_truncated,
        "served_model": without_secrets(reply.served_model, [key]) if reply.served_model else None,
        "conversions": reply.conversions,
    }


def billed(row: dict[str, Any]) -> float | None:
    """What a call cost. None if it may be billed, at an unknown price."""
    return row["cost_usd"] if row["may_be_billed"] else 0.0


def without_secrets(text: Any, secrets: Iterable[str | None]) -> str:
    """Providers quote a wrong key back, and a judge's own errors may quote its options."""
    cleaned = storable(str(text))
    for secret in secrets:
        if secret and len(secret) >= _SHORTEST_SECRET:
            cleaned = cleaned.replace(secret, "[key]")
    return cleaned


def as_failure(error: BaseException) -> CallFailed:
    if isinstance(error, CallFailed):
        return error
    if isinstance(error, UnreadableImage):
        return CallFailed("image", f"an image {error}")
    return CallFailed("exception", f"{type(error).__name__}: {error}")
