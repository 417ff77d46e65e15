"""Image-text similarity, as CLIPScore uses it: the cosine between the prompt and the response's images."""

from collections.abc import Sequence
from typing import Any, Literal

from judgelake.content import Image
from judgelake.judges.local.model import ImageCache, LocalConfig, Model, context_length
from judgelake.judges.protocol import JudgeInput, Reply
from judgelake.judges.replying import score_text


class Config(LocalConfig):
    mode: Literal["pointwise"] = "pointwise"

    def load(self) -> Model:
        return Similarity(self)


class Similarity:
    def __init__(self, config: Config) -> None:
        from transformers import AutoModel, AutoProcessor

        self._processor = AutoProcessor.from_pretrained(config.model, **config.source())
        self._model = config.pretrained(AutoModel)
        self._length = context_length(self._processor.tokenizer, self._model.config.text_config, None)
        self._images = ImageCache(self._encode_images, config.batch_size)
        self._texts: dict[str, tuple[Any, bool]] = {}

    def __call__(self, requests: Sequence[JudgeInput]) -> list[Reply]:
        usable = [request for request in requests if _is_supported(request)]
        images = self._images.features(image for request in usable for image in request.responses[0].images)
        # Calls arrive prompt by prompt, so only the last batch's texts are worth keeping.
        texts = dict.fromkeys(request.prompt.text for request in usable)
        known = self._texts | self._encode_texts([text for text in texts if text not in self._texts])
        self._texts = {text: known[text] for text in texts}
        return [self._reply(request, images) for request in requests]

    def _reply(self, request: JudgeInput, images: dict[str | None, Any]) -> Reply:
        if not _is_supported(request):
            return Reply("Similarity needs text in the prompt and an image in the response.", "unsupported")
        text, cut = self._texts[request.prompt.text]
        cosines = [float(images[image.sha256] @ text) for image in request.responses[0].images]
        score = score_text(sum(cosines) / len(cosines))
        return Reply(score, input_truncated=cut, served_model=self._model.served_name)

    def _encode_images(self, images: list[Image]) -> Any:
        inputs = self._processor.image_processor([image.open() for image in images], return_tensors="pt")
        return _unit(self._model.get_image_features(**inputs.to(self._model.device, self._model.dtype)))

    def _encode_texts(self, texts: list[str]) -> dict[str, tuple[Any, bool]]:
        if not texts:
            return {}
        tokenizer = self._processor.tokenizer
        # SigLIP was trained on text padded to the full length, and reads its last position.
        inputs = tokenizer(texts, padding="max_length", truncation=True, max_length=self._length, return_tensors="pt")
        vectors = _unit(self._model.get_text_features(**inputs.to(self._model.device)))
        cut = [len(ids) > self._length for ids in tokenizer(texts)["input_ids"]]
        return dict(zip(texts, zip(vectors, cut, strict=True), strict=True))


def _is_supported(request: JudgeInput) -> bool:
    return bool(request.prompt.text.strip() and request.responses[0].images)


def _unit(output: Any) -> Any:
    vectors = output.pooler_output.float()
    return vectors / vectors.norm(dim=-1, keepdim=True)
