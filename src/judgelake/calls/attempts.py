"""From a call to its request, and from its reply to a row of the lake. A worker and a batch both go this way."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from judgelake.calls.call import Call
from judgelake.content import Content, Image, from_identity
from judgelake.judges.judge import Judge
from judgelake.judges.protocol import CallFailed, Reply, Request
from judgelake.lake.store import DamagedImage
from judgelake.material.images import UnreadableImage
from judgelake.replies.reading import storable


def request_of(judge: Judge, call: Call, image: Callable[[str], bytes]) -> Request:
    mode, prompt, responses = call.display
    contents = [from_identity(parts) for parts in (prompt, *responses)]
    if judge.config.READS_IMAGES:
        contents = [_with_images(content, image) for content in contents]
    schema = judge.schema(call.ask, call.task)
    return Request(mode, contents[0], tuple(contents[1:]), call.sample, call.call_key or "", schema)


def _with_images(content: Content, image: Callable[[Any], bytes]) -> Content:
    try:
        return Content(Image(p.sha256, data=image(p.sha256)) if isinstance(p, Image) else p for p in content)
    except FileNotFoundError as error:
        raise CallFailed("image", f"an image is missing from the lake; ingest its file again ({error})") from None
    except DamagedImage as error:
        raise CallFailed("image", str(error)) from None


def row_of(judge: Judge, ending: Reply | CallFailed, key: str | None) -> dict[str, Any]:
    """The columns of `calls` that say how an attempt ended. `cause` is set if it failed."""
    if isinstance(ending, Reply):
        reply, cause, may_be_billed = ending, None, ending.outcome != "unsupported"
    else:
        outcome, cause = ("refused", None) if ending.cause == "refused" else ("error", ending.cause)
        reply = replace(ending.billed or Reply(""), text=str(ending), outcome=outcome)
        may_be_billed = ending.billed is not None
    has_usage, price = reply.outcome != "error" or reply.input_tokens is not None, judge.config.price()
    return {
        "judge": judge.name,
        "judge_version": judge.version,
        "outcome": reply.outcome,
        "cause": cause,
        "reply": cleaned(reply.text, key),
        "thinking": cleaned(reply.thinking, key) if reply.thinking else None,
        "input_tokens": reply.input_tokens,
        "output_tokens": reply.output_tokens,
        "cache_read_tokens": reply.cache_read_tokens,
        "cache_write_tokens": reply.cache_write_tokens,
        "cost_usd": judge.config.cost(reply) if may_be_billed and has_usage else None,
        "is_list_price": bool(price and price.is_listed),
        "may_be_billed": may_be_billed,
        "input_truncated": reply.input_truncated,
        "served_model": cleaned(reply.served_model, key) if reply.served_model else None,
        "conversions": reply.conversions,
    }


def cleaned(text: Any, key: str | None) -> str:
    """Providers quote a wrong key back. A placeholder such as "x" is no secret, and replacing it would do damage."""
    cleaned = storable(str(text))
    return cleaned.replace(key, "[key]") if key and len(key) >= 8 else cleaned


def as_failure(error: BaseException) -> CallFailed:
    if isinstance(error, CallFailed):
        return error
    if isinstance(error, UnreadableImage):
        return CallFailed("image", f"an image {error}")
    return CallFailed("exception", f"{type(error).__name__}: {error}")
