"""A sequence-classification reward model."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from judgelake.content import Turn
from judgelake.judges.local.model import LocalConfig, Model, context_length, padded
from judgelake.judges.protocol import JudgeInput, Reply
from judgelake.judges.replying import score_text

TEXT_ONLY = Reply("This model reads only text.", "unsupported")


class Config(LocalConfig):
    mode: Literal["pointwise"] = "pointwise"
    max_length: int | None = Field(None, ge=8)
    label_index: int = -1

    def load(self) -> Model:
        return Classifier(self)


def messages(turns: Sequence[Turn]) -> list[dict[str, str]]:
    return [{"role": turn.role, "content": turn.content.text} for turn in turns]


def has_images(request: JudgeInput) -> bool:
    return bool(request.prompt.images or request.responses[0].images)


class Classifier:
    def __init__(self, config: Config) -> None:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        self._label = config.label_index
        self._tokenizer = AutoTokenizer.from_pretrained(config.model, **config.source())
        self._model = config.pretrained(AutoModelForSequenceClassification, whole_head=True)
        self._length = context_length(self._tokenizer, self._model.config, config.max_length)
        # A decoder scores its last token that is not padding, by the id in the model's own settings.
        self._pad = self._model.config.get_text_config().pad_token_id

    def __call__(self, requests: Sequence[JudgeInput]) -> list[Reply]:
        encoded = {index: self._encode(request) for index, request in enumerate(requests) if not has_images(request)}
        rows = [row for row, _ in encoded.values()]
        # Without a padding id such a model cannot find the end of a padded row, so rows go one by one.
        batches = [[row] for row in rows] if self._pad is None else [rows]
        scores = (score for batch in batches if batch for score in self._score(batch))
        replies = {
            index: Reply(
                score_text(next(scores)),
                input_tokens=len(row["input_ids"]),
                input_truncated=cut,
                served_model=self._model.served_name,
            )
            for index, (row, cut) in encoded.items()
        }
        return [replies.get(index, TEXT_ONLY) for index in range(len(requests))]

    def _encode(self, request: JudgeInput) -> tuple[dict[str, list[int]], bool]:
        prompt, response = request.prompt.text, request.responses[0].text
        if self._tokenizer.chat_template:
            # The template writes the start token, so the tokenizer must not add another.
            text = self._tokenizer.apply_chat_template(messages(request.turns), tokenize=False)
            ids = self._tokenizer(text, add_special_tokens=False)["input_ids"]
            # Keep the end: cutting there would drop the response, and make both sides the same.
            kept = ids if len(ids) <= self._length else [ids[0], *ids[1 - self._length :]]
            return {"input_ids": kept, "attention_mask": [1] * len(kept)}, len(kept) < len(ids)
        whole = self._tokenizer([prompt], [response])["input_ids"][0]
        row = self._tokenizer([prompt], [response], truncation="longest_first", max_length=self._length)
        return {name: values[0] for name, values in row.items()}, len(whole) > self._length

    def _score(self, rows: list[dict[str, list[int]]]) -> Any:
        inputs = {}
        for name in rows[0]:
            filler = (self._pad or 0) if name == "input_ids" else 0
            inputs[name] = padded([row[name] for row in rows], filler, self._model.device)[0]
        logits = self._model(**inputs).logits.float()
        return (logits if logits.shape[1] == 1 else logits.log_softmax(dim=-1))[:, self._label].tolist()
