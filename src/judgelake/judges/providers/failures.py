"""Why a provider refused a call, from its status and structured code."""

import math
import re
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from judgelake.judges.protocol import CallFailed, Reply

_BY_STATUS = {
    401: "credentials",
    402: "quota",
    403: "credentials",
    404: "not_found",
    405: "not_found",
    408: "timeout",
    409: "server",
    413: "too_large",
    429: "rate_limit",
}
# Servers without a code for it report an input that is too long only in words.
_TOO_LONG = re.compile(
    r"context (?:length|size|window)|too long|maximum number of tokens|at most \d+ image", re.IGNORECASE
)
# One request above the tokens allowed in a minute has the same code as too many requests, and no wait cures it.
_NEVER_FITS = re.compile(r"request too large", re.IGNORECASE)
MAX_REPLY_BYTES = 16 * 2**20
_UNKNOWN_USAGE = Reply("")


def failure(status: int, message: Any, headers: Mapping[str, str], cause: str | None = None) -> CallFailed:
    """`cause` is what the provider's own error code says; the status decides otherwise."""
    text = str(message)[:1000]
    if cause is None:
        cause = _BY_STATUS.get(status, "server" if status >= 500 else "request")
        if 300 <= status < 400:
            cause = "not_found"
        elif (cause == "request" and _TOO_LONG.search(text)) or (cause == "rate_limit" and _NEVER_FITS.search(text)):
            cause = "too_large"
        elif cause == "server" and headers.get("x-should-retry") == "false":
            cause = "request"
        elif cause == "request" and headers.get("x-should-retry") == "true":
            cause = "server"
    return CallFailed(cause, f"HTTP {status}: {text}", retry_after(headers))


def timed_out(seconds: float) -> CallFailed:
    return CallFailed("timeout", f"no reply within {seconds:g} s", billed=_UNKNOWN_USAGE)


def disconnected(error: BaseException, was_sent: bool) -> CallFailed:
    return CallFailed("connection", f"{type(error).__name__}: {error}", billed=_UNKNOWN_USAGE if was_sent else None)


def malformed(cause: str, message: str) -> CallFailed:
    """For an HTTP 200 that holds no result. The model may well have run."""
    return CallFailed(cause, message[:2000], billed=_UNKNOWN_USAGE)


async def within_limit(chunks: AsyncIterator[bytes]) -> bytes:
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            raise malformed("reply_too_large", f'the reply is over {MAX_REPLY_BYTES >> 20} MB. Set "max_tokens"')
    return bytes(body)


def retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(seconds, 0)
    with suppress(KeyError, ValueError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    return None


def error_object(body: Any) -> dict[str, Any]:
    found = body.get("error", body) if isinstance(body, dict) else body
    return found if isinstance(found, dict) else {"message": found}
