"""A CLIP-style preference model, such as PickScore, as a pointwise judge."""

import torch
from transformers import AutoModel, AutoProcessor

from judgelake import Content, Unsupported


class ClipStyleReward:
    def __init__(self, model: str, processor: str | None = None) -> None:
        """Runs once in each worker."""
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.processor = AutoProcessor.from_pretrained(processor or model)
        self.model = AutoModel.from_pretrained(model).to(self.device).eval()

    def __call__(self, prompt: Content, response: Content) -> float:
        if len(response.images) != 1:
            raise Unsupported("this model scores exactly one image")
        inputs = self.processor(
            text=[prompt.text],
            images=[response.images[0].open()],
            padding="max_length",
            truncation=True,
            return_tensors="pt",
        )
        with torch.inference_mode():
            return float(self.model(**inputs.to(self.device)).logits_per_image)
