"""What all judges behind an API share: address, key, price and images."""

import itertools
import os
from typing import Any, ClassVar
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from judgelake.content import Content
from judgelake.errors import InputError
from judgelake.judges.config import JudgeConfig, Site
from judgelake.judges.prices import Listing, Price, listed_price
from judgelake.judges.protocol import Display, Reply
from judgelake.judges.secrets import texts_in, with_secrets_hidden
from judgelake.material import images
from judgelake.system.rates import BATCH_RATE

_CURES = {
    "credentials": "Check the key in {key}.",
    "quota": "Add credit or raise the limit with the provider.",
    "not_found": 'Check "model" and "base_url" in judgelake.toml; base_url {ending}.',
    "parameter": "Remove or change that parameter in judgelake.toml. Reasoning models take "
    '"max_completion_tokens" in place of "max_tokens".',
    "request": "Check the model and its parameters in judgelake.toml.",
    "connection": 'Check that the server is up, and "base_url" in judgelake.toml.',
    "timeout": 'Check the server, or raise "timeout" in judgelake.toml.',
    "probabilities": 'Choose a model that gives them, or remove "read" in judgelake.toml.',
    "rate_limit": 'Lower "concurrency" or "requests_per_minute", or try later.',
}
_STANDARD = (None, "auto", "default", "standard", "standard_only")
# What a chat template and a schema's wrapping can add to a call's input.
_TEMPLATE_TOKENS = 1024


class ProviderConfig(JudgeConfig):
    NOT_IN_FINGERPRINT = JudgeConfig.NOT_IN_FINGERPRINT | {
        "api_key_env",
        "timeout",
        "input_price",
        "output_price",
        "price_provider",
        "formerly_at",
    }
    IS_LIGHT = True
    OWN_URL: ClassVar[str] = ""
    OWN_KEY_ENV: ClassVar[str | None] = None
    PRICE_PROVIDER: ClassVar[str | None] = None
    # The most that one image can count as. Among open models, Qwen's allows the most.
    MOST_IMAGE_TOKENS: ClassVar[int] = 16_400

    model: str = Field(min_length=1)
    base_url: str | None = None
    identity: str | None = None
    # The address at which the same model answered before it moved. The judge keeps the calls made there.
    formerly_at: str | None = None
    api_key_env: str | None = Field(None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    timeout: float = Field(300, gt=0)
    input_price: float | None = Field(None, ge=0)
    output_price: float | None = Field(None, ge=0)
    price_provider: str | None = None
    max_image_side: int | None = Field(None, ge=16)
    extra_body: dict[str, Any] = Field(default_factory=dict)

    @field_validator("base_url", "formerly_at")
    @classmethod
    def _is_plain_url(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        if parts.scheme not in ("http", "https"):
            raise ValueError("must start with http:// or https://")
        if not parts.hostname or " " in parts.netloc:
            raise ValueError("must name a host, as in http://localhost:8000/v1")
        port = parts.netloc.rpartition("]")[2].rpartition("@")[2].partition(":")
        if port[1] and not (port[2].isdecimal() and 0 < int(port[2]) < 2**16):
            raise ValueError("must have a port from 1 to 65535 after its colon")
        if "api-version" in parts.query:
            raise ValueError("may hold no query. For Azure, give https://RESOURCE.openai.azure.com/openai/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError("is saved in the lake, so it may hold no password or query; use api_key_env")
        return (url or "").rstrip("/")

    @property
    def url(self) -> str:
        return self.base_url or self.OWN_URL

    @property
    def key_variable(self) -> str | None:
        """The provider's usual variable is used only for the provider's own address."""
        return self.api_key_env or (self.OWN_KEY_ENV if self.url == self.OWN_URL else None)

    def identifying(self) -> dict[str, Any]:
        settings = super().identifying()
        address = self.formerly_at or self.url
        settings.pop("base_url", None)
        return settings if self.identity or address == self.OWN_URL else {**settings, "base_url": address}

    def check(self) -> None:
        if (self.input_price is None) != (self.output_price is None):
            raise InputError('set both "input_price" and "output_price" (US dollars per million tokens).')

    def key(self) -> str | None:
        return os.environ.get(self.key_variable or "", "").strip() or None

    def required_key(self, site: Site) -> str | None:
        """The driver's key, else the worker's own."""
        key = site.key or self.key()
        if self.key_variable and not key:
            raise InputError(f"the variable {self.key_variable} is not set. Export your API key in it.")
        return key

    def headers(self, key: str | None) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def cure(self, cause: str) -> str:
        key = self.key_variable or 'a variable, and name it in "api_key_env"'
        ending = "usually ends in /v1" if self.OWN_URL.endswith("/v1") else "takes no /v1 at its end"
        return _CURES.get(cause, "").format(key=key, ending=ending)

    def price(self) -> Price | None:
        if self.price_per_call is not None:
            return Price(per_call=self.price_per_call)
        if self.input_price is not None and self.output_price is not None:
            return Price(None, self.input_price, self.output_price, self.input_price, self.input_price)
        return listed_price(self._listing)

    @property
    def _listing(self) -> Listing:
        return Listing(self.model, self.price_provider or self.PRICE_PROVIDER, self.url, price_terms(self.extra_body))

    def cost(self, reply: Reply, is_batch: bool = False) -> float | None:
        price = self.price()
        if price is None or price.input is None or price.output is None:
            return super().cost(reply, is_batch)
        if reply.input_tokens is None or reply.output_tokens is None:
            return None
        if price.is_listed:
            return self._listing.cost(reply, is_batch)
        usual = (reply.input_tokens * price.input + reply.output_tokens * price.output) / 1e6
        return usual * BATCH_RATE if is_batch else usual

    @property
    def own_output_limit(self) -> int | None:
        """The most tokens that the settings let a reply have."""
        return 0

    @property
    def most_image_tokens(self) -> int:
        return self.MOST_IMAGE_TOKENS

    @property
    def needs_output_limit(self) -> bool:
        return self.own_output_limit is None and self.price_per_call is None

    def most_cost(self, display: Display, output_limit: int | None, is_batch: bool) -> float:
        """No tokenizer makes more tokens of a text than it has bytes."""
        _, prompt, responses = display
        texts = [getattr(self, "system", None) or "", *texts_in(self.extra_body)]
        input_tokens = _TEMPLATE_TOKENS + sum(len(text.encode()) for text in texts)
        for kind, value in itertools.chain(prompt, *responses):
            input_tokens += len(value.encode(errors="replace")) if kind == "text" else self.most_image_tokens
        output_tokens = (self.own_output_limit or output_limit or 0) * int(self.extra_body.get("n") or 1)
        most = (self.price() or Price()).at_most(input_tokens, output_tokens)
        return most * BATCH_RATE if is_batch else most

    def recorded(self) -> dict[str, Any]:
        settings = super().recorded()
        return {**settings, "extra_body": with_secrets_hidden(settings["extra_body"])}

    def secrets(self) -> list[str]:
        hidden = set(texts_in(self.extra_body)) - set(texts_in(with_secrets_hidden(self.extra_body)))
        return [*super().secrets(), *hidden]

    def prepared_images(
        self,
        content: Content,
        accepted: tuple[str, ...] = tuple(images.MEDIA_TYPES.values()),
        max_side: int | None = None,
        max_bytes: int | None = None,
    ) -> list[images.Prepared]:
        side = min(filter(None, (max_side, self.max_image_side)), default=None)
        return [
            images.prepare(image.data, accepted=accepted, max_side=side, max_bytes=max_bytes)
            for image in content.images
        ]


def price_terms(fields: Any) -> tuple[tuple[str, str], ...]:
    """What a request or a reply says that changes the price."""
    named = ((name, fields.get(name)) for name in ("service_tier", "speed"))
    return tuple((name, str(value)) for name, value in named if value not in _STANDARD)


def conversions(prepared: list[images.Prepared]) -> tuple[str, ...]:
    return tuple(f"image {n}: {', '.join(image.changes)}" for n, image in enumerate(prepared, 1) if image.changes)
