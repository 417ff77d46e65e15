"""Scalar and process reward models served by vLLM."""

from typing import Any, Literal

from pydantic import Field

from judgelake.content import Content, Text, Turn
from judgelake.judges.config import Site
from judgelake.judges.protocol import Backend, CallFailed, JudgeInput, Reply
from judgelake.judges.providers.config import ProviderConfig, conversions
from judgelake.judges.providers.failures import malformed
from judgelake.judges.providers.http import Client, message_content
from judgelake.judges.providers.usage import count
from judgelake.judges.replying import score_text
from judgelake.material.steps import split_steps


class Config(ProviderConfig):
    base_url: str = Field()
    mode: Literal["pointwise"] = "pointwise"
    # Set for a process reward model: the token that it scores after each step.
    step_tag: str | None = None
    label_index: int = -1
    use_activation: bool | None = None
    max_length: int | None = Field(None, ge=1)

    def open(self, site: Site) -> Backend:
        return Reward(self, Client(self, site))


class Reward:
    def __init__(self, config: Config, client: Client) -> None:
        self._config, self._client = config, client
        # Only sequence classifiers have /classify. The others score every token, and the last one counts.
        self._can_classify = True

    async def call(self, request: JudgeInput) -> Reply:
        config, turns = self._config, request.turns
        steps = split_steps(turns[-1].content.text) if config.step_tag else None
        if steps:
            # A tag inside a step would earn a score of its own.
            tagged = "".join(step.replace(config.step_tag or "", " ") + (config.step_tag or "") for step in steps)
            turns[-1] = Turn(turns[-1].role, Content([*turns[-1].content.images, Text(tagged)]))
        prepared = [config.prepared_images(turn.content) for turn in turns]
        messages = [
            {"role": turn.role, "content": message_content(turn.content, images)}
            for turn, images in zip(turns, prepared, strict=True)
        ]
        result = await self._send(messages, by_step=bool(steps))
        try:
            found = result["data"][0]
            scores = [self._pick(row) for row in ([found["probs"]] if "probs" in found else found["data"])]
            score = scores if steps else scores[-1]
        except (LookupError, TypeError):
            raise malformed("request", f"the reply holds no reward: {result}") from None
        tokens = count((result.get("usage") or {}).get("prompt_tokens")) or None
        cut = bool(config.max_length and tokens and tokens >= config.max_length)
        miscounted = steps is not None and len(score) != len(steps)
        return Reply(
            f"{len(score)} scores for {len(steps or ())} steps: {score}" if miscounted else score_text(score),
            "truncated" if miscounted and cut else "ok",
            input_tokens=tokens,
            output_tokens=0,
            input_truncated=cut,
            served_model=result.get("model"),
            conversions=conversions([image for images in prepared for image in images]),
        )

    async def _send(self, messages: list[dict[str, Any]], by_step: bool) -> dict[str, Any]:
        config = self._config
        # Cutting the end would drop the response, and make both sides of a pair the same.
        cutting = {"truncate_prompt_tokens": config.max_length, "truncation_side": "left"} if config.max_length else {}
        body = {
            "model": config.model,
            "messages": messages,
            # A sigmoid saturates and turns distinct rewards into ties; step scores are probabilities.
            "use_activation": by_step if config.use_activation is None else config.use_activation,
            **cutting,
            **config.extra_body,
        }
        # These two routes have no /v1 prefix.
        server = config.url.removesuffix("/v1")
        if self._can_classify and not by_step:
            try:
                return await self._client.post(f"{server}/classify", body)
            except CallFailed as failed:
                if failed.cause != "not_found":
                    raise
                self._can_classify = False
        return await self._client.post(f"{server}/pooling", {"task": "token_classify", **body})

    def _pick(self, labels: Any) -> Any:
        return labels[self._config.label_index] if isinstance(labels, list) else labels

    async def close(self) -> None:
        await self._client.close()
