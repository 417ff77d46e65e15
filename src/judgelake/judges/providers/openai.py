"""Any server with OpenAI's chat completions API."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from judgelake.errors import InputError
from judgelake.judges import one_word
from judgelake.judges.config import PromptedConfig, Site
from judgelake.judges.protocol import Backend, CallFailed, Reply, Request
from judgelake.judges.providers.batches import BatchedConfig, Batches
from judgelake.judges.providers.config import conversions
from judgelake.judges.providers.failures import malformed
from judgelake.judges.providers.http import Client, message_content
from judgelake.judges.providers.openai_batches import OpenAIBatches
from judgelake.judges.providers.usage import count, unless_blank, was_cut, with_usage
from judgelake.judges.rubric import Rubric
from judgelake.replies import probabilities

_SAMPLING = ("temperature", "top_p", "max_tokens", "max_completion_tokens", "reasoning_effort", "stop")
_OUTCOMES = {"length": "truncated", "model_length": "truncated", "content_filter": "refused"}
_GAVE_UP = ("error", "abort", "insufficient_system_resource")


class Config(BatchedConfig, PromptedConfig):
    NOT_IN_FINGERPRINT = BatchedConfig.NOT_IN_FINGERPRINT | PromptedConfig.NOT_IN_FINGERPRINT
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
    read: Literal["reply", "probabilities"] = "reply"

    @property
    def saves_probabilities(self) -> bool:
        return self.read == "probabilities"

    def default_preset(self) -> str:
        usual = super().default_preset()
        return one_word.PRESETS.get(usual, usual) if self.saves_probabilities else usual

    def rubric(self, folder: Path, prompt_version: int) -> Rubric:
        if self.saves_probabilities and (self.structured_output or self.allow_ties or self.pattern):
            raise InputError('read = "probabilities" takes no "structured_output", "allow_ties" or "pattern".')
        found = super().rubric(folder, prompt_version)
        return one_word.asking_for_it(found) if self.saves_probabilities else found

    def body(self, request: Request) -> tuple[dict[str, Any], tuple[str, ...]]:
        prepared = self.prepared_images(request.prompt)
        content = message_content(request.prompt, prepared, self.image_detail)
        system = [{"role": "system", "content": self.system}] if self.system else []
        body = {"model": self.model, **{n: value for n in _SAMPLING if (value := getattr(self, n)) is not None}}
        if self.saves_probabilities:
            body |= {"logprobs": True, "top_logprobs": 20}
            if not (self.max_tokens or self.max_completion_tokens):
                body["max_completion_tokens" if self.url == self.OWN_URL else "max_tokens"] = probabilities.TOKENS
        body |= {**self.extra_body, "messages": [*system, {"role": "user", "content": content}]}
        if request.schema:
            wanted = {"name": "judgement", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": wanted}
        if self.seed is not None:
            body["seed"] = self.seed + request.sample  # One seed for all would make the samples copies.
        return body, conversions(prepared)

    def reply(self, result: dict[str, Any]) -> Reply:
        try:
            reply = _reply(result)
            return _with_probabilities(reply, result["choices"][0]) if self.saves_probabilities else reply
        except (LookupError, TypeError, AttributeError):
            raise malformed("request", f"the reply is not a chat completion: {result}") from None

    def open(self, site: Site) -> Backend:
        return Chat(self, Client(self, site))

    def batches(self, site: Site) -> Batches:
        return OpenAIBatches(self.url, Client(self, site), self.reply)


class Chat:
    def __init__(self, config: Config, client: Client) -> None:
        self._config, self._client = config, client

    async def call(self, request: Request) -> Reply:
        body, converted = self._config.body(request)
        reply = self._config.reply(await self._client.post(f"{self._config.url}/chat/completions", body))
        return replace(reply, conversions=converted, input_truncated=was_cut(request.prompt.text, reply.input_tokens))

    async def close(self) -> None:
        await self._client.close()


def _with_probabilities(reply: Reply, choice: dict[str, Any]) -> Reply:
    """Only a few tokens were asked for, so a reply that is cut off is whole."""
    tokens = (choice.get("logprobs") or {}).get("content")
    if reply.outcome == "refused":
        return reply
    if not tokens or not any(token.get("top_logprobs") for token in tokens):
        raise CallFailed("probabilities", "the server sent no token probabilities", billed=reply)
    steps = [(t["token"], [(each["token"], each["logprob"]) for each in t.get("top_logprobs") or ()]) for t in tokens]
    return replace(reply, text=probabilities.saved(reply.text, steps), outcome="ok")


def _reply(result: dict[str, Any]) -> Reply:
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
