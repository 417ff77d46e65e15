"""Gemini's generateContent, through Google's SDK."""

from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar

from pydantic import Field

from judgelake.content import Text
from judgelake.errors import require_extra
from judgelake.judges.config import PromptedConfig, Site
from judgelake.judges.protocol import Backend, CallFailed, JudgeInput, Reply
from judgelake.judges.providers.config import ProviderConfig, conversions
from judgelake.judges.providers.failures import error_object, failure, malformed, timed_out, within_limit
from judgelake.judges.providers.http import lost_connection
from judgelake.judges.providers.usage import count, unless_blank, with_usage

_ACCEPTED = ("image/png", "image/jpeg", "image/webp")
_BLOCKED = ("SAFETY", "RECITATION", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "LANGUAGE", "MODEL_ARMOR")
# Ways to end that are no answer of the judge's, with the cause of each.
_FAILED = {"MALFORMED_RESPONSE": "server", "PUP_LIMITED_DISABLED": "credentials"}


class Config(ProviderConfig, PromptedConfig):
    NOT_IN_FINGERPRINT = ProviderConfig.NOT_IN_FINGERPRINT | PromptedConfig.NOT_IN_FINGERPRINT | {"api_version"}
    OWN_URL = "https://generativelanguage.googleapis.com"
    OWN_KEY_ENV = "GEMINI_API_KEY"
    PRICE_PROVIDER: ClassVar[str | None] = "google"
    MOST_IMAGE_TOKENS = 5000

    temperature: float | None = Field(None, ge=0)
    top_p: float | None = Field(None, gt=0, le=1)
    max_tokens: int | None = Field(None, ge=1)
    stop: list[str] | None = None
    thinking_budget: int | None = None
    thinking_level: str | None = None
    structured_output: bool = False
    # The SDK's own default, v1, lacks aliases such as gemini-flash-latest.
    api_version: str = Field("v1beta", pattern=r"^\w+$")
    max_request_bytes: int = Field(100_000_000, ge=10_000)

    @property
    def own_output_limit(self) -> int | None:
        return self.max_tokens or (self.extra_body.get("generationConfig") or {}).get("maxOutputTokens")

    def check(self) -> None:
        super().check()
        require_extra("google.genai", "gemini", 'the judge kind "gemini"')

    def open(self, site: Site) -> Backend:
        return Generation(self, site)


class Generation:
    def __init__(self, config: Config, site: Site) -> None:
        from google import genai

        self._config, self._genai, self._key = config, genai, config.required_key(site) or "unused"
        self._session: Any = None

    @cached_property
    def _client(self) -> Any:
        """Made at the first call, since its session belongs to the running loop."""
        import aiohttp

        class Bounded(aiohttp.ClientResponse):
            async def read(self) -> bytes:
                if self._body is None:
                    self._body = await within_limit(self.content.iter_any())
                return self._body

        config, types = self._config, self._genai.types
        connector = aiohttp.TCPConnector(limit=0)
        self._session = aiohttp.ClientSession(connector=connector, response_class=Bounded, trust_env=True)
        options = types.HttpOptions(
            base_url=config.url,
            api_version=config.api_version,
            timeout=int(config.timeout * 1000),
            extra_body=config.extra_body or None,
            # The run retries for all workers together.
            retry_options=types.HttpRetryOptions(attempts=1),
            aiohttp_client=self._session,
        )
        return self._genai.Client(api_key=self._key, vertexai=False, http_options=options).aio

    async def call(self, request: JudgeInput) -> Reply:
        import aiohttp
        from google.genai import errors, types

        config, images = self._config, request.prompt.images
        room = int(config.max_request_bytes * 0.95 * 3 / 4)
        fits = sum(len(image.data) for image in images) <= room
        prepared = config.prepared_images(request.prompt, _ACCEPTED, max_bytes=None if fits else room // len(images))
        inline = (types.Part.from_bytes(data=image.data, mime_type=image.media_type) for image in prepared)
        parts = [types.Part(text=part.text) if isinstance(part, Text) else next(inline) for part in request.prompt]
        thinking = config.model_dump(include={"thinking_budget", "thinking_level"}, exclude_none=True)
        settings = types.GenerateContentConfig(
            system_instruction=config.system,
            response_mime_type="application/json" if request.schema else None,
            response_json_schema=request.schema,
            temperature=config.temperature,
            top_p=config.top_p,
            max_output_tokens=config.max_tokens or request.output_limit,
            stop_sequences=config.stop,
            seed=None if config.seed is None else config.seed + request.sample,
            thinking_config=types.ThinkingConfig(**thinking) if thinking else None,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        try:
            result = await self._client.models.generate_content(
                model=config.model, contents=types.Content(role="user", parts=parts), config=settings
            )
        except errors.APIError as error:
            raise _failure(error) from None
        except TimeoutError:
            raise timed_out(config.timeout) from None
        except aiohttp.ClientError as error:
            raise lost_connection(error) from None
        except ValueError as error:
            raise malformed("server", f"the reply is not a result: {error}") from None
        return _reply(result, conversions(prepared))

    async def close(self) -> None:
        if self._session:
            await self._session.close()


def _reply(result: Any, converted: tuple[str, ...]) -> Reply:
    usage, reason = result.usage_metadata, ""
    if result.candidates:
        candidate = result.candidates[0]
        parts = (candidate.content and candidate.content.parts) or []
        reason = candidate.finish_reason.value if candidate.finish_reason else "STOP"
        # Any other way to end than STOP leaves the reply unfinished.
        unfinished = "refused" if reason.endswith(_BLOCKED) else "truncated"
        outcome = "ok" if reason == "STOP" else unfinished
        text = "".join(part.text or "" for part in parts if not part.thought)
    elif result.prompt_feedback and result.prompt_feedback.block_reason:
        parts, outcome, text = [], "refused", f"Prompt blocked: {result.prompt_feedback.block_reason.value}"
    else:
        parts, outcome, text = [], "ok", ""
    reply = Reply(
        text,
        outcome,
        thinking="".join(part.text or "" for part in parts if part.thought) or None,
        served_model=result.model_version,
        conversions=converted,
    )
    if usage:
        written = (count(usage.candidates_token_count) or 0) + (count(usage.thoughts_token_count) or 0)
        reply = with_usage(reply, usage.prompt_token_count, written, usage.cached_content_token_count)
    if reason in _FAILED:
        raise CallFailed(_FAILED[reason], f"the reply ended with {reason}", billed=reply)
    return unless_blank(reply, has_ended=bool(result.candidates))


def _failure(error: Any) -> CallFailed:
    details = [item for item in error_object(error.details).get("details") or [] if isinstance(item, dict)]
    quotas = [str(v.get("quotaId")) for item in details for v in item.get("violations") or []]
    cause = None
    if any("PerDay" in quota for quota in quotas):
        cause = "quota"  # Its wording is the same as a per-minute limit's.
    elif any(item.get("reason") == "API_KEY_INVALID" for item in details):
        cause = "credentials"
    failed = failure(error.code, error.message or error.details, getattr(error.response, "headers", {}), cause)
    for item in details:
        with suppress(KeyError, ValueError):
            failed.retry_after = float(str(item["retryDelay"]).removesuffix("s"))
    return failed
