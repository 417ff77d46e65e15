"""Any server with OpenAI's chat completions API."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from judgelake.errors import InputError
from judgelake.judges import one_word
from judgelake.judges.config import PromptedConfig, Site
from judgelake.judges.protocol import Backend, CallFailed, JudgeInput, Reply
from judgelake.judges.providers.batches import BatchedConfig, Batches
from judgelake.judges.providers.config import conversions, price_terms
from judgelake.judges.providers.failures import malformed
from judgelake.judges.providers.http import Client, message_content
from judgelake.judges.providers.openai_batches import OpenAIBatches
from judgelake.judges.providers.usage import count, unless_blank, was_cut, with_usage
from judgelake.judges.rubric import Rubric
from judgelake.replies import probabilities

_SAMPLING = ("temperature", "top_p", "max_tokens", "max_completion_tokens", "reasoning_effort", "stop")
_OUTCOMES = {"length": "truncated", "model_length": "truncated", "content_filter": "refused"}
_GAVE_UP = ("error", "abort", "insufficient_system_resource")
_LIMITS = ("max_tokens", "max_completion_tokens")
# Some servers refuse to list more than 8 or 5 tokens for a place.
_TOP_LOGPROBS = (20, 8, 5)
_ABOUT_ROOM = re.compile(r"max_(?:completion_|new_)?tokens|context (?:length|size|window)", re.IGNORECASE)
_LEAST_ROOM = 256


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

    @property
    def own_output_limit(self) -> int | None:
        given = {name: self.extra_body.get(name) or getattr(self, name) for name in _LIMITS}
        usual = probabilities.TOKENS if self.saves_probabilities else None
        return max(filter(None, given.values()), default=usual)

    @property
    def most_image_tokens(self) -> int:
        if "4o-mini" in self.model:
            return 50_000
        return 4000 if self.url == self.OWN_URL and self.image_detail != "original" else self.MOST_IMAGE_TOKENS

    @property
    def limit_name(self) -> str:
        """OpenAI's reasoning models take only the newer name, and some other servers only the older."""
        return "max_completion_tokens" if self.url == self.OWN_URL or ".azure." in self.url else "max_tokens"

    def default_preset(self) -> str:
        usual = super().default_preset()
        return one_word.PRESETS.get(usual, usual) if self.saves_probabilities else usual

    def rubric(self, folder: Path, prompt_version: int) -> Rubric:
        if self.saves_probabilities and (self.structured_output or self.allow_ties or self.pattern):
            raise InputError('read = "probabilities" takes no "structured_output", "allow_ties" or "pattern".')
        found = super().rubric(folder, prompt_version)
        return one_word.asking_for_it(found) if self.saves_probabilities else found

    def body(self, request: JudgeInput) -> tuple[dict[str, Any], tuple[str, ...]]:
        prepared = self.prepared_images(request.prompt)
        content = message_content(request.prompt, prepared, self.image_detail)
        system = [{"role": "system", "content": self.system}] if self.system else []
        body = {"model": self.model, **{n: value for n in _SAMPLING if (value := getattr(self, n)) is not None}}
        if self.saves_probabilities:
            body |= {"logprobs": True, "top_logprobs": _TOP_LOGPROBS[0]}
            if not (self.max_tokens or self.max_completion_tokens):
                body[self.limit_name] = probabilities.TOKENS
        if request.output_limit:
            body[self.limit_name] = request.output_limit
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
        self._url = f"{config.url}/chat/completions"
        # What the server has been seen to need in place of our own choices.
        self._limit_name, self._top_logprobs = config.limit_name, _TOP_LOGPROBS[0]

    async def call(self, request: JudgeInput) -> Reply:
        body, converted = self._config.body(request)
        reply = self._config.reply(await self._post(body, request.output_limit))
        is_cut = was_cut(request.prompt.text, reply.input_tokens)
        return replace(reply, conversions=converted, input_truncated=is_cut) if converted or is_cut else reply

    async def _post(self, body: dict[str, Any], limit: int | None) -> dict[str, Any]:
        """A refusal of something that we added costs nothing, and is met by asking for less."""
        chooses_logprobs = self._config.saves_probabilities and "top_logprobs" not in self._config.extra_body
        has_renamed = False
        while True:
            if limit:
                body = {name: value for name, value in body.items() if name not in _LIMITS} | {self._limit_name: limit}
            if chooses_logprobs:
                body["top_logprobs"] = self._top_logprobs
            try:
                return await self._client.post(self._url, body)
            except CallFailed as failure:
                if failure.billed or failure.cause not in ("request", "parameter", "too_large"):
                    raise
                fewer = [count for count in _TOP_LOGPROBS if chooses_logprobs and count < body["top_logprobs"]]
                if fewer and "logprobs" in str(failure):
                    self._top_logprobs = fewer[0]
                elif limit and failure.cause == "parameter" and "max_tokens" in str(failure) and not has_renamed:
                    self._limit_name, has_renamed = "max_completion_tokens", True
                elif limit and limit > _LEAST_ROOM and _ABOUT_ROOM.search(str(failure)):
                    limit //= 2
                else:
                    raise

    async def close(self) -> None:
        await self._client.close()


def _with_probabilities(reply: Reply, choice: dict[str, Any]) -> Reply:
    """Only a few tokens were asked for, so a reply that is cut off is whole."""
    tokens = (choice.get("logprobs") or {}).get("content")
    if reply.outcome == "refused":
        return reply
    if not tokens or not any(token.get("top_logprobs") for token in tokens):
        raise CallFailed("probabilities", "the server sent no token probabilities", billed=reply)
    steps = []
    for token in tokens:
        alternatives = [(each["token"], each["logprob"]) for each in token.get("top_logprobs") or ()]
        steps.append((token["token"], alternatives))
    answer = probabilities.after_thinking(reply.text, steps, bool(reply.thinking))
    if not answer:
        # It was still thinking when it was cut off.
        return replace(reply, outcome="truncated")
    return replace(reply, text=probabilities.saved(reply.text, answer), outcome="ok")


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
        terms=price_terms(result),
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
