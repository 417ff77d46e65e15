"""What local models share: their settings, batching, and a cache of encoded images."""

import asyncio
import os
import re
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, Literal

from pydantic import Field

from judgelake.content import Image
from judgelake.errors import JudgelakeError, require_extra
from judgelake.judges.config import JudgeConfig, Site
from judgelake.judges.gathering import Gathering
from judgelake.judges.protocol import Backend, CallFailed, JudgeInput, Reply

Model = Callable[[Sequence[JudgeInput]], list[Reply]]
CACHE_BYTES = 2**30
MEMORY_CURE = 'A local model must fit one device. Set dtype = "bfloat16", which halves it, or serve it with vLLM.'
# What a checkpoint may keep from pre-training, and no score depends on.
_LEFT_OVER = re.compile(r"lm_head|^cls\.|pooler|position_ids|rotary_emb|masked_bias|attn\.bias|^mtp\.")


class LocalConfig(JudgeConfig):
    NOT_IN_FINGERPRINT = JudgeConfig.NOT_IN_FINGERPRINT | {"batch_size", "device"}
    IN_PROCESS = True
    FREE = True

    model: str = Field(min_length=1)
    revision: str | None = None
    # In half precision a score changes with what else is in its batch.
    dtype: Literal["float32", "bfloat16", "float16"] = "float32"
    device: str | None = None
    # Unset, a model that comes with code of its own is refused. False runs transformers' code in its place.
    trust_remote_code: bool | None = None
    batch_size: int = Field(8, ge=1)
    concurrency: int = Field(64, ge=1, le=10_000)

    def identifying(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in super().identifying().items()
            if (name, value) != ("trust_remote_code", False)
        }

    def check(self) -> None:
        for module in ("torch", "transformers"):
            require_extra(module, "local", f'the judge kind "{self.kind}"')

    def load(self) -> Model:
        raise NotImplementedError

    def open(self, site: Site) -> Backend:
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            return Batched(self.load(), self.batch_size)
        except ImportError as error:
            raise JudgelakeError(_missing_package(self.model, error)) from None
        except (MemoryError, RuntimeError) as error:
            if is_out_of_memory(error):
                raise JudgelakeError(f'the model "{self.model}" does not fit in memory. {MEMORY_CURE}') from None
            raise
        except (OSError, ValueError) as error:
            reason = str(error).strip().splitlines()[0]
            raise JudgelakeError(
                f'cannot load the model "{self.model}": {reason} Check the name and the connection to '
                "Hugging Face, or give the path of a folder that holds the model."
            ) from None

    def source(self, name: str | None = None) -> dict[str, Any]:
        """Arguments for `from_pretrained` that load every part of a model from one commit."""
        revision = _resolved(name or self.model, None if name else self.revision)
        return {"revision": revision, "trust_remote_code": bool(self.trust_remote_code)}

    def pretrained(self, loader: Any, name: str | None = None, whole_head: bool = False) -> Any:
        """A model of this judge, ready for inference on the best device there is."""
        import torch
        from transformers import PreTrainedConfig

        source, name = self.source(name), name or self.model
        own_code = PreTrainedConfig.get_config_dict(name, revision=source["revision"])[0].get("auto_map", {})
        if loader.__name__ in own_code and self.trust_remote_code is None:
            raise JudgelakeError(
                f'"{name}" comes with code of its own, without which its scores may mean nothing. If you trust its '
                "authors, set trust_remote_code = true. If transformers' own code is the same, set it to false."
            )
        model, report = loader.from_pretrained(
            name, dtype=getattr(torch, self.dtype), output_loading_info=True, **source
        )
        if report["missing_keys"]:
            raise JudgelakeError(
                f'"{name}" has no weights for {min(report["missing_keys"])}, so as a '
                f'"{self.kind}" judge it would give random scores. Choose a model trained for this kind.'
            )
        if whole_head and (unused := [key for key in report["unexpected_keys"] if not _LEFT_OVER.search(key)]):
            raise JudgelakeError(
                f'"{name}" has weights that a plain classifier does not use, such as {min(unused)}, so its scores '
                'would mean nothing. Run its own code, with trust_remote_code = true or as a "python" judge.'
            )
        commit = getattr(source["revision"], "resolved", None)
        model.served_name = f"{name}@{commit}" if commit else name
        return model.to(self.device or _fastest_device()).eval()


def _fastest_device() -> str:
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


@cache
def _resolved(model: str, revision: str | None) -> Any:
    from transformers.utils.hub import resolve_revision

    return resolve_revision(model, revision)


def _missing_package(model: str, error: ImportError) -> str:
    if "torchvision" in str(error).lower():
        return (
            f'the model "{model}" needs torchvision. Install it together with torch, from one index, '
            "so that the two builds match: pip install torch torchvision"
        )
    return f'the model "{model}" needs a package that is not installed: {" ".join(str(error).split())[:300]}'


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or bool(re.search("out of memory|allocate memory", str(error), re.IGNORECASE))


class Batched(Gathering):
    """Runs a local model's batches on one thread."""

    def __init__(self, model: Model, size: int) -> None:
        super().__init__(self._answer_on_its_thread, size)
        self._model, self._thread = model, ThreadPoolExecutor(1)

    async def _answer_on_its_thread(self, requests: Sequence[JudgeInput]) -> list[Reply]:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, self._run, requests)
        except Exception as error:
            if is_out_of_memory(error):
                raise CallFailed("too_large", f"out of memory. {MEMORY_CURE}") from None
            raise

    def _run(self, requests: Sequence[JudgeInput]) -> list[Reply]:
        import torch

        if self.threads and self.threads != torch.get_num_threads():
            torch.set_num_threads(self.threads)
        with torch.inference_mode():
            return self._model(requests)

    async def close(self) -> None:
        await super().close()
        self._thread.shutdown(wait=False, cancel_futures=True)


class ImageCache:
    """Encodes each distinct image once, across orders, samples and pairs."""

    def __init__(self, encode: Callable[[list[Image]], Iterable[Any]], batch_size: int) -> None:
        self._encode, self._batch_size = encode, batch_size
        self._kept: OrderedDict[str | None, Any] = OrderedDict()
        self._bytes = 0

    def features(self, images: Iterable[Image]) -> dict[str | None, Any]:
        """A tensor for each image, by its hash."""
        wanted = {image.sha256: image for image in images}
        new = [image for sha256, image in wanted.items() if sha256 not in self._kept]
        for start in range(0, len(new), self._batch_size):
            batch = new[start : start + self._batch_size]
            for image, tensor in zip(batch, self._encode(batch), strict=True):
                self._kept[image.sha256] = tensor.clone()
                self._bytes += tensor.nbytes
        found = {sha256: self._kept[sha256] for sha256 in wanted}
        for sha256 in wanted:
            self._kept.move_to_end(sha256)
        while self._bytes > CACHE_BYTES:
            self._bytes -= self._kept.popitem(last=False)[1].nbytes
        return found


def padded(rows: Sequence[Sequence[int]], pad: int, device: Any) -> tuple[Any, Any]:
    """Token ids and their mask. Padding goes on the right, where it moves no token's position."""
    import torch

    width = max(map(len, rows))
    ids = [[*row, *[pad] * (width - len(row))] for row in rows]
    mask = [[1] * len(row) + [0] * (width - len(row)) for row in rows]
    return torch.tensor(ids, device=device), torch.tensor(mask, device=device)


def context_length(tokenizer: Any, config: Any, wanted: int | None) -> int:
    limits = (wanted, tokenizer.model_max_length, getattr(config, "max_position_embeddings", None))
    return int(min(limit for limit in limits if limit))
