"""The implicit reward of a DPO-trained model, as RewardBench defines it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from judgelake.content import turns_of
from judgelake.errors import JudgelakeError
from judgelake.judges.local.classifier import TEXT_ONLY, has_images, messages
from judgelake.judges.local.model import LocalConfig, Model, context_length, padded
from judgelake.judges.protocol import JudgeInput, Reply
from judgelake.judges.replying import score_text


class Config(LocalConfig):
    mode: Literal["pointwise"] = "pointwise"
    reference: str | None = None
    # How token log-probabilities become a reward when there is no reference model.
    reduction: Literal["avg", "sum", "norm"] = "avg"
    max_length: int | None = Field(None, ge=8)
    batch_size: int = Field(4, ge=1)

    def load(self) -> Model:
        return ImplicitReward(self)


@dataclass(frozen=True)
class _Tokens:
    prompt: list[int]
    response: list[int]
    cut: bool


class ImplicitReward:
    def __init__(self, config: Config) -> None:
        from transformers import AutoModelForCausalLM, AutoTokenizer

        self._reduction = config.reduction
        self._tokenizer = AutoTokenizer.from_pretrained(config.model, **config.source())
        self._policy = config.pretrained(AutoModelForCausalLM)
        self._length = context_length(self._tokenizer, self._policy.config, config.max_length)
        self._reference = None
        if config.reference:
            theirs = AutoTokenizer.from_pretrained(config.reference, **config.source(config.reference))
            if theirs.get_vocab() != self._tokenizer.get_vocab():
                raise JudgelakeError(
                    f'"{config.model}" and "{config.reference}" have different vocabularies. '
                    "The reference must be the model that the policy was trained from."
                )
            self._reference = config.pretrained(AutoModelForCausalLM, config.reference)
            self._length = context_length(self._tokenizer, self._reference.config, self._length)

    def __call__(self, requests: Sequence[JudgeInput]) -> list[Reply]:
        encoded = {index: self._encode(request) for index, request in enumerate(requests) if not has_images(request)}
        rewards = self._rewards(list(encoded.values())) if encoded else []
        replies = {
            index: Reply(
                score_text(reward),
                input_tokens=len(tokens.prompt) + len(tokens.response),
                input_truncated=tokens.cut,
                served_model=self._policy.served_name,
            )
            for (index, tokens), reward in zip(encoded.items(), rewards, strict=True)
        }
        return [replies.get(index, TEXT_ONLY) for index in range(len(requests))]

    def _encode(self, request: JudgeInput) -> _Tokens:
        tokenizer = self._tokenizer
        if tokenizer.chat_template:
            turns = messages(turns_of(request.prompt, "user"))
            text = tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
            prompt = tokenizer.encode(text, add_special_tokens=False)
        else:
            prompt = tokenizer.encode(request.prompt.text + "\n")
        response = [*tokenizer.encode(request.responses[0].text, add_special_tokens=False), tokenizer.eos_token_id]
        # The prompt gives way first, from its start, down to half the room; then the response, from its end.
        room = max(self._length - len(response), self._length // 2)
        kept = prompt if len(prompt) <= room else [prompt[0], *prompt[1 - room :]]
        return _Tokens(kept, response[: self._length - len(kept)], len(prompt) + len(response) > self._length)

    def _rewards(self, rows: list[_Tokens]) -> list[float]:
        policy = _log_probabilities(self._policy, rows)
        if self._reference is not None:
            reference = _log_probabilities(self._reference, rows)
            return [float(p.sum() - r.sum()) for p, r in zip(policy, reference, strict=True)]
        if self._reduction == "norm":
            return [-float(row.norm()) for row in policy]
        return [float(row.sum() if self._reduction == "sum" else row.mean()) for row in policy]


def _log_probabilities(model: Any, rows: list[_Tokens]) -> list[Any]:
    """Each response token's log-probability, given the tokens before it."""
    ids, mask = padded([row.prompt + row.response for row in rows], 0, model.device)
    logits = model(input_ids=ids, attention_mask=mask, use_cache=False).logits
    found = []
    for index, row in enumerate(rows):
        start, end = len(row.prompt), len(row.prompt) + len(row.response)
        predicted = logits[index, start - 1 : end - 1].float().log_softmax(dim=-1)
        found.append(predicted.gather(1, ids[index, start:end, None])[:, 0].cpu().double())
    return found
