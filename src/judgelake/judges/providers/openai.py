"""Any server with OpenAI's chat completions API."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from judgelake.judges.config import PromptedConfig, Site
from judgelake.judges.protocol import Backend, CallFailed, Reply, Request
from judgelake.judges.providers.config import ProviderConfig, conversions
from judgelake.judges.providers.failures import malformed
from judgelake.judges.providers.http import Client, message_content
from judgelake.judges.providers.usage import count, unless_blank, was_cut, with_usage

_SAMPLING = {"temperature", "top_p", "max_tokens", "max_completion_tokens", "reasoning_effort", "stop"}
_OUTCOMES = {"length": "truncated", "model_length": "truncated", "content_filter": "refused"}
_GAVE_UP = ("error", "abort", "insufficient_system_resource")


class Config(ProviderConfig, PromptedConfig):
    NOT_IN_FINGERPRINT = ProviderConfig.NOT_IN_FINGERPRINT | PromptedConfig.NOT_IN_FINGERPRINT
    OWN_URL = "https://api.openai.com/v1"
    OWN_KEY_ENV = "OPENAI_API_KEY"

    temperature: float | None = Field(None, ge=0)
    top_p: float | None = Field(None, gt=0, le=1)
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    reasoning_effort: str | None = None
    stop: list[str] | None = None
    image_detail: Literal["auto", "low", "high", "original"] | None = None
    structured_output: bool = False

    def open(self, site: Site) -> Backend:
        return Chat(self, Client(self, site))


class Chat:
    def __init__(self, config: Config, client: Client) -> None:
        self._config, self._client = config, client
        self._body = {"model": config.model, **config.model_dump(include=_SAMPLING, exclude_none=True)}

    async def call(self, request: Request) -> Reply:
        config = self._config
        prepared = config.prepared_images(request.prompt)
        content = message_content(request.prompt, prepared, config.image_detail)
        system = [{"role": "system", "content": config.system}] if config.system else []
        body = {**self._body, **config.extra_body, "messages": [*system, {"role": "user", "content": content}]}
        if request.schema:
            wanted = {"name": "judgement", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": wanted}
        if config.seed is not None:
            body["seed"] = config.seed + request.sample  # One seed for all would make the samples copies.
        result = await self._client.post(f"{config.url}/chat/completions", body)
        try:
            reply = _reply(result, conversions(prepared))
        except (LookupError, TypeError, AttributeError):
            raise malformed("request", f"the reply is not a chat completion: {result}") from None
        return replace(reply, input_truncated=True) if was_cut(request.prompt.text, reply.input_tokens) else reply

    async def close(self) -> None:
        await self._client.close()


def _reply(result: dict[str, Any], converted: tuple[str, ...]) -> Reply:
    choice = result["choices"][0]
    finish, message = choice.get("finish_reason"), choice.get("message") or {}
    text = message.get("content") or message.get("refusal") or ""
    if isinstance(text, list):
        text = "".join(part.get("text", "") for part in text)
    reply = Reply(
        str(text),
        "refused" if message.get("refusal") else _OUTCOMES.get(finish, "ok"),
        thinking=message.get("reasoning") or message.get("reasoning_content"),
        served_model=result.get("model"),
        conversions=converted,
    )
    reply = _with_usage(reply, result.get("usage"))
    if finish in _GAVE_UP:
        raise CallFailed("server", f"the server gave up on the reply: {str(choice)[:500]}", billed=reply)
    return unless_blank(reply, has_ended=bool(finish))


def _with_usage(reply: Reply, usage: Any) -> Reply:
    if not isinstance(usage, dict):
        return reply
    given, written, total = (count(usage.get(f"{name}_tokens")) for name in ("prompt", "completion", "total"))
    if given and total and total - given > (written or 0):
        written = total - given  # Some servers count reasoning only in the total.
    details = usage.get("prompt_tokens_details")
    cached = details if isinstance(details, dict) else {}
    return with_usage(reply, given, written, cached.get("cached_tokens"), cached.get("cache_write_tokens"))
