"""JSON over aiohttp and orjson, for servers that follow OpenAI's conventions."""

import json
import urllib.request
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any, BinaryIO
from urllib.parse import urlsplit

import orjson
import pybase64

from judgelake.content import Content, Text
from judgelake.judges.config import Site
from judgelake.judges.protocol import CallFailed
from judgelake.judges.providers.config import ProviderConfig
from judgelake.judges.providers.failures import disconnected, error_object, failure, malformed, timed_out, within_limit
from judgelake.material.images import Prepared

if TYPE_CHECKING:
    import aiohttp

_BY_CODE = {
    **dict.fromkeys(
        (
            "insufficient_quota",
            "credit_balance_exhausted",
            "organization_spend_limit_exceeded",
            "project_spend_limit_exceeded",
            "api_key_spend_limit_exceeded",
            "organization_usage_limit_exceeded",
            "billing_hard_limit_reached",
            "exceeded_current_quota_error",
            "budget_exceeded",
        ),
        "quota",
    ),
    **dict.fromkeys(("unsupported_parameter", "unsupported_value", "unknown_parameter"), "parameter"),
    **dict.fromkeys(("content_filter", "content_policy_violation", "moderation_blocked", "invalid_prompt"), "refused"),
    **dict.fromkeys(("cyber_policy", "bio_policy"), "refused"),
    **dict.fromkeys(("invalid_image", "invalid_image_format", "image_parse_error"), "image"),
    # Azure's word for a full queue of batches.
    "token_limit_exceeded": "rate_limit",
    "invalid_api_key": "credentials",
    "model_not_found": "not_found",
    **dict.fromkeys(("context_length_exceeded", "exceed_context_size_error"), "too_large"),
}
# LiteLLM's code is only the status. It names the kind of error in the message.
_BY_NAME = {
    "ContentPolicyViolationError": "refused",
    "ContextWindowExceededError": "too_large",
    "BudgetExceededError": "quota",
}


class Client:
    def __init__(self, config: ProviderConfig, site: Site) -> None:
        self._headers, self._timeout = config.headers(config.required_key(site)), config.timeout
        self._session: aiohttp.ClientSession | None = None
        # Looked up once: aiohttp's own `trust_env` does it in a thread on every call.
        address = urlsplit(config.url)
        direct = urllib.request.proxy_bypass(address.netloc) or address.hostname in ("127.0.0.1", "localhost")
        self._proxy = None if direct else urllib.request.getproxies().get(address.scheme)

    async def post(self, url: str, body: dict[str, Any]) -> dict[str, Any]:
        import aiohttp

        return await self.json("POST", url, aiohttp.BytesPayload(orjson.dumps(body), content_type="application/json"))

    async def json(self, method: str, url: str, data: Any = None, is_long: bool = False) -> dict[str, Any]:
        async with self._exchange(method, url, data, is_long) as response:
            raw = await within_limit(response.content.iter_any())
        return result_of(response.status, decoded(raw), response.headers)

    async def download(self, url: str, file: BinaryIO) -> None:
        async with self._exchange("GET", url, None, is_long=True) as response:
            if response.status != 200:
                result_of(response.status, decoded(await within_limit(response.content.iter_any())), response.headers)
            async for chunk in response.content.iter_any():
                file.write(chunk)

    @asynccontextmanager
    async def _exchange(self, method: str, url: str, data: Any, is_long: bool) -> AsyncIterator[Any]:
        """A long one moves a batch's file, which may take many times as long as a reply."""
        import aiohttp

        self._session = self._session or aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        timeout = aiohttp.ClientTimeout(total=self._timeout * (12 if is_long else 1))
        try:
            # The key goes with each request: aiohttp copies a session's headers to the proxy, in clear text.
            async with self._session.request(
                method, url, data=data, headers=self._headers, allow_redirects=False, proxy=self._proxy, timeout=timeout
            ) as response:
                yield response
        except TimeoutError:
            raise timed_out(timeout.total or 0) from None
        except aiohttp.ClientError as error:
            raise lost_connection(error) from None

    async def close(self) -> None:
        if self._session:
            await self._session.close()


def result_of(status: int, parsed: Any, headers: Mapping[str, str]) -> dict[str, Any]:
    if status == 200 and isinstance(parsed, dict) and not parsed.get("error"):
        return parsed
    problem = error_object(parsed)
    cause = _cause_of(problem)
    message = str(problem.get("message") or parsed)
    if problem.get("param"):
        message += f' (parameter "{problem["param"]}")'
    if status == 200 and not isinstance(problem.get("code"), int) and not cause:
        raise malformed("server", f"the reply is not a result: {message}")
    if status == 200:
        # Gateways pass an upstream failure on inside a 200.
        status = problem["code"] if isinstance(problem.get("code"), int) else 502
        raise failure(status, f"the reply is not a result: {message}", headers, cause)
    raise failure(status, message, headers, cause)


def _cause_of(problem: dict[str, Any]) -> str | None:
    metadata, message = problem.get("metadata"), str(problem.get("message"))[:200]
    if isinstance(metadata, dict) and metadata.keys() & {"reasons", "flagged_input"}:
        return "refused"  # OpenRouter's moderation, which has the status of a bad key.
    named = next((cause for name, cause in _BY_NAME.items() if name in message), None)
    return _BY_CODE.get(str(problem.get("code"))) or _BY_CODE.get(str(problem.get("type"))) or named


def lost_connection(error: Exception) -> CallFailed:
    import aiohttp

    never_connected = isinstance(error, aiohttp.ClientConnectorError | aiohttp.ClientHttpProxyError)
    return disconnected(error, was_sent=not never_connected)


def decoded(raw: bytes) -> Any:
    with suppress(ValueError):
        return orjson.loads(raw)
    text = raw.decode(errors="replace")
    # orjson refuses half an emoji or a NaN, and the reply that holds one has been paid for.
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


def message_content(content: Content, prepared: list[Prepared], detail: str | None = None) -> Any:
    """Plain text stays a string, which servers without vision need."""
    if not prepared:
        return content.text
    remaining = iter(prepared)
    parts: list[dict[str, Any]] = []
    for part in content:
        if isinstance(part, Text):
            parts.append({"type": "text", "text": part.text})
        else:
            source = {"url": _data_url(next(remaining)), **({"detail": detail} if detail else {})}
            parts.append({"type": "image_url", "image_url": source})
    return parts


@lru_cache(maxsize=16)
def _data_url(image: Prepared) -> orjson.Fragment:
    """Base64 needs no escaping, so orjson is spared the scan."""
    return orjson.Fragment(b'"data:%b;base64,%b"' % (image.media_type.encode(), pybase64.b64encode(image.data)))
