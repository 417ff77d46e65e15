"""Any reward model behind `POST /compute`, such as one that needs an environment of its own."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import pybase64
from pydantic import Field

from judgelake.content import Content
from judgelake.judges.config import Site
from judgelake.judges.gathering import Gathering
from judgelake.judges.prices import Price
from judgelake.judges.protocol import Backend, JudgeInput, Reply
from judgelake.judges.providers.config import ProviderConfig
from judgelake.judges.providers.failures import malformed
from judgelake.judges.providers.http import Client
from judgelake.judges.replying import score_text


class Config(ProviderConfig):
    NOT_IN_FINGERPRINT = ProviderConfig.NOT_IN_FINGERPRINT | {"batch_size"}

    base_url: str = Field()
    # Only a name for what the server runs. Change it, or `version`, when that changes.
    model: str = Field("reward-server", min_length=1)
    mode: Literal["pointwise"] = "pointwise"
    batch_size: int = Field(16, ge=1)
    concurrency: int = Field(64, ge=1, le=10_000)

    def price(self) -> Price | None:
        """Such a server reports no tokens, and is the user's own unless she gives it a price."""
        return Price(per_call=self.price_per_call or 0.0)

    def open(self, site: Site) -> Backend:
        return RewardServer(self, Client(self, site))


class RewardServer(Gathering):
    def __init__(self, config: Config, client: Client) -> None:
        super().__init__(self._compute, config.batch_size, math.ceil(config.concurrency / config.batch_size))
        self._config, self._client = config, client

    async def _compute(self, requests: Sequence[JudgeInput]) -> list[Reply]:
        responses = [request.responses[0] for request in requests]
        images = [self._base64(response) for response in responses]
        lists: dict[str, list[Any]] = {
            "prompt": [request.prompt.text for request in requests],
            "image": [own[0] if len(own) == 1 else own or None for own in images],
            "condition_images": [self._base64(request.prompt) for request in requests],
            "response": [
                None if own and not each.text else each.text for each, own in zip(responses, images, strict=True)
            ],
        }
        # A field that no item uses is null.
        body = {
            name: values if any(each not in (None, []) for each in values) else None for name, values in lists.items()
        }
        address = f"{self._config.url.removesuffix('/compute')}/compute"
        result = await self._client.post(address, {**body, **self._config.extra_body})
        rewards = result.get("rewards")
        if not isinstance(rewards, list) or len(rewards) != len(requests):
            given = f"{len(rewards)} rewards" if isinstance(rewards, list) else 'no list of "rewards"'
            raise malformed("request", f"the server gave {given} for {len(requests)} items")
        failed = result.get("unusable") or [False] * len(rewards)
        return [_reply(reward, has_failed) for reward, has_failed in zip(rewards, failed, strict=True)]

    def _base64(self, content: Content) -> list[str]:
        return [pybase64.b64encode_as_string(image.data) for image in self._config.prepared_images(content)]

    async def close(self) -> None:
        await super().close()
        await self._client.close()


def _reply(reward: Any, has_failed: bool) -> Reply:
    """A reply without a score in it is unparseable, and the rest of its batch is kept."""
    if has_failed:
        return Reply("The server's own judge failed on this item.")
    if isinstance(reward, int | float) and math.isfinite(reward):
        return Reply(score_text(reward))
    return Reply("The server's reward is not a finite number.")
