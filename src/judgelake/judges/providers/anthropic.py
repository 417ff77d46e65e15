"""Anthropic's Messages API, through its SDK."""

import asyncio
import base64
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from pydantic import Field

from judgelake.content import Text
from judgelake.errors import InputError, require_extra
from judgelake.judges.config import PromptedConfig, Site
from judgelake.judges.protocol import Backend, CallFailed, JudgeInput, Reply
from judgelake.judges.providers.anthropic_batches import AnthropicBatches
from judgelake.judges.providers.batches import BatchedConfig, Batches
from judgelake.judges.providers.config import conversions, price_terms
from judgelake.judges.providers.failures import disconnected, error_object, failure, malformed, timed_out, within_limit
from judgelake.judges.providers.http import Client, decoded
from judgelake.judges.providers.usage import count, unless_blank, with_usage

_OUTCOMES = {
    "refusal": "refused",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "schema_enforcement_failed": "truncated",
}
# A spending limit that the customer set comes as a plain 400.
_SPENT = re.compile(r"usage limits?|spend(?:ing)? limit|credit balance", re.IGNORECASE)
_FILTERED = re.compile(r"content filter", re.IGNORECASE)


class Config(BatchedConfig, PromptedConfig):
    NOT_IN_FINGERPRINT = BatchedConfig.NOT_IN_FINGERPRINT | PromptedConfig.NOT_IN_FINGERPRINT
    OWN_URL = "https://api.anthropic.com"
    OWN_KEY_ENV = "ANTHROPIC_API_KEY"
    PRICE_PROVIDER: ClassVar[str | None] = "anthropic"
    MOST_IMAGE_TOKENS = 5000

    max_tokens: int = Field(8192, ge=1)
    thinking: dict[str, Any] | None = None
    stop: list[str] | None = None
    structured_output: bool = False
    max_image_bytes: int = Field(10_000_000, ge=10_000)
    max_request_bytes: int = Field(32_000_000, ge=10_000)

    @property
    def own_output_limit(self) -> int | None:
        return int(self.extra_body.get("max_tokens") or self.max_tokens)

    def check(self) -> None:
        super().check()
        require_extra("anthropic", "anthropic", 'the judge kind "anthropic"')
        if self.seed is not None:
            raise InputError('Anthropic\'s API takes no seed. Remove "seed".')

    def open(self, site: Site) -> Backend:
        return Messages(self, site)

    def headers(self, key: str | None) -> dict[str, str]:
        return {"x-api-key": key or "unused", "anthropic-version": "2023-06-01"}

    def batches(self, site: Site) -> Batches:
        return AnthropicBatches(self.url, Client(self, site), _reply, _failure)

    def body(self, request: JudgeInput) -> tuple[dict[str, Any], tuple[str, ...]]:
        images = len(request.prompt.images)
        room = self.max_request_bytes * 0.95 - len(request.prompt.text.encode())
        encoded_limit = min(self.max_image_bytes, room / max(images, 1))
        fits = sum(len(image.data) for image in request.prompt.images) * 4 / 3 <= room
        prepared = self.prepared_images(
            request.prompt,
            max_side=2000 if images > 20 else 8000,
            max_bytes=int((self.max_image_bytes if fits else encoded_limit) * 3 / 4),
        )
        sources = (
            {"type": "base64", "media_type": image.media_type, "data": base64.b64encode(image.data).decode()}
            for image in prepared
        )
        content: list[Any] = [
            {"type": "text", "text": part.text}
            if isinstance(part, Text)
            else {"type": "image", "source": next(sources)}
            for part in request.prompt
        ]
        extra = dict(self.extra_body)
        output = {"format": {"type": "json_schema", "schema": request.schema}} if request.schema else {}
        optional = {
            "thinking": self.thinking,
            "stop_sequences": self.stop,
            "system": self.system,
            "output_config": {**(extra.pop("output_config", None) or {}), **output},
        }
        body = {"model": self.model, "max_tokens": self.max_tokens, "messages": [{"role": "user", "content": content}]}
        return body | {name: value for name, value in optional.items() if value} | extra, conversions(prepared)


class Messages:
    def __init__(self, config: Config, site: Site) -> None:
        import anthropic

        self._config = config
        # The run retries for all workers together. An explicit timeout also lifts the SDK's demand to stream.
        self._client = anthropic.AsyncAnthropic(
            api_key=config.required_key(site) or "unused", base_url=config.url, max_retries=0, timeout=config.timeout
        )

    async def call(self, request: JudgeInput) -> Reply:
        body, converted = self._config.body(request)
        return replace(_reply(await self._send(body)), conversions=converted)

    async def _send(self, body: dict[str, Any]) -> Any:
        import anthropic
        import httpx2

        config, required = self._config, {name: body.pop(name) for name in ("model", "max_tokens", "messages")}
        try:
            async with (
                asyncio.timeout(config.timeout),
                self._client.messages.with_streaming_response.create(**required, extra_body=body) as response,
            ):
                return decoded(await within_limit(response.iter_bytes()))
        except anthropic.APIStatusError as error:
            raise _failure(
                error.status_code, error.body or error.message, error.response.headers, error.error_code
            ) from None
        except (TimeoutError, anthropic.APITimeoutError, httpx2.TimeoutException):
            raise timed_out(config.timeout) from None
        except (anthropic.APIConnectionError, httpx2.RequestError) as error:
            cause = error.__cause__ or error
            raise disconnected(cause, not isinstance(cause, httpx2.ConnectError | httpx2.ProxyError)) from None

    async def close(self) -> None:
        await self._client.close()


def _reply(message: Any) -> Reply:
    try:
        return _read(message)
    except (LookupError, TypeError, AttributeError):
        raise malformed("server", f"the reply is not a message: {message}") from None


def _read(message: dict[str, Any]) -> Reply:
    def joined(kind: str) -> str:
        return "".join(block[kind] for block in message["content"] if block["type"] == kind)

    stop, usage = message.get("stop_reason"), message.get("usage") or {}
    reply = Reply(
        joined("text"),
        _OUTCOMES.get(stop or "", "ok"),
        thinking=joined("thinking") or None,
        served_model=message.get("model"),
        terms=price_terms(usage),
    )
    # Its input count leaves out what was read from the cache, or written to it.
    fresh, read, written = (count(usage.get(f"{name}input_tokens")) for name in ("", "cache_read_", "cache_creation_"))
    given = None if fresh is None else fresh + (read or 0) + (written or 0)
    reply = with_usage(reply, given, usage.get("output_tokens"), read, written)
    if for_an_hour := count((usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens")):
        reply = replace(reply, cache_write_1h_tokens=min(for_an_hour, reply.cache_write_tokens or 0))
    return unless_blank(reply, has_ended=bool(stop))


def _failure(status: int, body: Any, headers: Mapping[str, str] | None = None, code: Any = None) -> CallFailed:
    problem = error_object(body)
    message = problem.get("message") or body
    details = problem.get("details") if isinstance(problem.get("details"), dict) else {}
    code = code or problem.get("error_code") or (details or {}).get("error_code")
    is_rejected = status == 400
    cause = None
    if str(code).endswith("spend_limit_reached") or (is_rejected and _SPENT.search(str(message))):
        cause = "quota"
    elif is_rejected and _FILTERED.search(str(message)):
        cause = "refused"
    return failure(status, message, headers or {}, cause)
