"""A vision-language model, read through its next-token probabilities or its generated reply."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from judgelake.content import Image, Text
from judgelake.errors import InputError
from judgelake.judges.config import PromptedConfig
from judgelake.judges.local.model import ImageCache, LocalConfig, Model, context_length, padded
from judgelake.judges.protocol import CallFailed, JudgeInput, Reply, Verdict
from judgelake.judges.replying import verdict_text
from judgelake.judges.rubric import Rubric, full_text
from judgelake.replies import probabilities

# These models encode an image without looking at the text, into a fixed number of tokens.
_CACHEABLE = ("idefics3", "smolvlm")
_ANSWERS = {"pairwise": (("A",), ("B",)), "pointwise": (("Yes", "yes"), ("No", "no"))}
_ASKS_FOR_A_WORD = re.compile(r"""\bA["']? or ["']?B\b|\byes["']? or ["']?no\b""", re.IGNORECASE)
_ASKS_FOR_MORE = re.compile(r"explain|reasoning|json|bracket|\[\[|step by step", re.IGNORECASE)


class Config(LocalConfig, PromptedConfig):
    NOT_IN_FINGERPRINT = LocalConfig.NOT_IN_FINGERPRINT | PromptedConfig.NOT_IN_FINGERPRINT

    mode: Literal["pairwise", "pointwise"] = "pairwise"
    read: Literal["probabilities", "reply"] = "probabilities"
    max_tokens: int = Field(1024, ge=1)
    temperature: float = Field(0, ge=0)
    # Tiling a large image makes SmolVLM up to 17 times slower.
    split_images: bool = False
    batch_size: int = Field(4, ge=1)

    def default_preset(self) -> str:
        if self.read == "reply" or self.criterion:
            return super().default_preset()
        return {"pairwise": "letter", "pointwise": "vqascore"}[self.mode]

    def rubric(self, folder: Path, prompt_version: int) -> Rubric:
        found = super().rubric(folder, prompt_version)
        read = self.fitted(found).read
        if read == "probabilities" and found.mode not in _ANSWERS:
            raise InputError(f'a {found.mode} preset needs read = "reply".')
        if read == "probabilities" and self.allow_ties:
            raise InputError('"allow_ties" needs read = "reply".')
        return found

    def fitted(self, rubric: Rubric) -> Self:
        """The next token is the verdict only if the prompt asks for one letter, or for yes or no."""
        texts = [full_text(each) for asked in rubric.criteria.values() for each in (asked, *asked.tasks.values())]
        asks_one_word = all(_ASKS_FOR_A_WORD.search(text) and not _ASKS_FOR_MORE.search(text) for text in texts)
        return self if asks_one_word or "read" in self.model_fields_set else self.model_copy(update={"read": "reply"})

    def load(self) -> Model:
        return VisionLanguage(self)


class VisionLanguage:
    def __init__(self, config: Config) -> None:
        from transformers import AutoModelForImageTextToText, AutoProcessor

        self._config = config
        self._processor = AutoProcessor.from_pretrained(config.model, **config.source())
        self._tokenizer = self._processor.tokenizer
        self._model = config.pretrained(AutoModelForImageTextToText)
        self._length = context_length(self._tokenizer, self._model.config.get_text_config(), None)
        tiles = self._model.config.model_type in _CACHEABLE
        self._options = {"do_image_splitting": config.split_images} if tiles else {}
        self._cache = ImageCache(self._encode, 1) if tiles and not config.split_images else None
        self._image_tokens = self._tokens_of_one_image() if self._cache else ""

    def __call__(self, requests: Sequence[JudgeInput]) -> list[Reply]:
        if self._config.read == "reply":
            return [self._generate(request) for request in requests]
        if self._cache:
            logits = self._next_logits(requests, self._cache)
        else:
            logits = [self._model(**self._inputs(request), logits_to_keep=1).logits[0, -1] for request in requests]
        return [self._from_probabilities(request, row) for request, row in zip(requests, logits, strict=True)]

    def _chat(self, request: JudgeInput) -> str:
        content = [
            {"type": "text", "text": self._as_plain_text(part.text)} if isinstance(part, Text) else {"type": "image"}
            for part in request.prompt
        ]
        system = [{"type": "text", "text": self._as_plain_text(self._config.system)}] if self._config.system else []
        messages = [
            {"role": role, "content": parts} for role, parts in (("system", system), ("user", content)) if parts
        ]
        return str(self._processor.apply_chat_template(messages, add_generation_prompt=True))

    def _as_plain_text(self, text: str) -> str:
        """Break up control tokens, so that "<image>" in a response is not taken for an image."""
        for token in self._tokenizer.all_special_tokens:
            text = text.replace(token, f"{token[0]} {token[1:]}")
        return text

    def _inputs(self, request: JudgeInput) -> Any:
        pictures = [image.open() for image in request.prompt.images] or None
        inputs = self._processor(
            text=self._chat(request), images=pictures, add_special_tokens=False, return_tensors="pt", **self._options
        )
        self._check_length(inputs["input_ids"].shape[1])
        return inputs.to(self._model.device, self._model.dtype)

    def _check_length(self, tokens: int) -> None:
        if tokens > self._length:
            raise CallFailed("too_large", f"the input has {tokens} tokens, and the model takes {self._length}")

    def _tokens_of_one_image(self) -> str:
        import PIL.Image

        blank = PIL.Image.new("RGB", (64, 64))
        inputs = self._processor(
            text=self._processor.image_token, images=[blank], add_special_tokens=False, **self._options
        )
        return "".join(self._tokenizer.convert_ids_to_tokens(inputs["input_ids"][0]))

    def _encode(self, images: list[Image]) -> Any:
        pictures = [[image.open()] for image in images]
        inputs = self._processor.image_processor(pictures, return_tensors="pt", **self._options)
        inputs = inputs.to(self._model.device, self._model.dtype)
        return self._model.get_image_features(inputs["pixel_values"], inputs["pixel_attention_mask"]).pooler_output

    def _next_logits(self, requests: Sequence[JudgeInput], cache: ImageCache) -> Any:
        import torch

        texts = [self._chat(r).replace(self._processor.image_token, self._image_tokens) for r in requests]
        rows = self._tokenizer(texts, add_special_tokens=False)["input_ids"]
        self._check_length(max(map(len, rows)))
        ids, mask = padded(rows, self._tokenizer.pad_token_id, self._model.device)
        embedded = self._model.get_input_embeddings()(ids)
        if shown := [image for request in requests for image in request.prompt.images]:
            features = cache.features(shown)
            embedded[ids == self._model.config.image_token_id] = torch.cat([features[i.sha256] for i in shown])
        # No mask is needed: a token attends only to those before it, and the padding comes after.
        hidden = self._model.model.text_model(inputs_embeds=embedded, use_cache=False).last_hidden_state
        return self._model.lm_head(hidden[torch.arange(len(rows)), mask.sum(dim=1) - 1])

    def _from_probabilities(self, request: JudgeInput, logits: Any) -> Reply:
        log_probabilities = logits.double().log_softmax(dim=-1)
        first, second = (log_probabilities[self._token_ids(words)].logsumexp(0) for words in _ANSWERS[request.mode])
        if (held := float(first.exp() + second.exp())) < probabilities.LEAST_HELD:
            text = f"The two answers hold only {held:.1%} of the probability."
        elif request.mode == "pointwise":
            text = json.dumps({"score": float(first.exp())})
        else:
            found: Any = probabilities.verdict(float(first.exp()), float(second.exp()))
            text = verdict_text(Verdict(found.value, found.confidence))
        return Reply(text, served_model=self._model.served_name)

    def _token_ids(self, words: Sequence[str]) -> list[int]:
        spellings = (self._tokenizer.encode(s + word, add_special_tokens=False) for word in words for s in ("", " "))
        return sorted({ids[0] for ids in spellings if len(ids) == 1})

    def _generate(self, request: JudgeInput) -> Reply:
        import torch

        config, inputs = self._config, self._inputs(request)
        torch.manual_seed(int(request.key[:8] or "0", 16))
        sampling = (
            {"do_sample": True, "temperature": config.temperature} if config.temperature else {"do_sample": False}
        )
        given = inputs["input_ids"].shape[1]
        written = self._model.generate(**inputs, max_new_tokens=config.max_tokens, **sampling)[0, given:]
        ends = self._model.generation_config.eos_token_id
        finished = int(written[-1]) in (ends if isinstance(ends, list) else [ends])
        return Reply(
            self._tokenizer.decode(written, skip_special_tokens=True),
            "ok" if finished else "truncated",
            input_tokens=given,
            output_tokens=len(written),
            served_model=self._model.served_name,
        )
