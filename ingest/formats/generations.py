"""What the rubric benchmarks share: prompts from their file, and outputs from a generator's folder."""

from judgelake.content import Image
from judgelake.ingest.batch import Batch
from judgelake.ingest.reading.problems import BadFile
from judgelake.system.text_files import read_text

_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


def generator(batch: Batch) -> str:
    options = batch.options
    if name := options.generator or (options.generations and options.generations.resolve().name):
        return name
    raise BadFile("it does not say whose outputs were scored. Give --generator NAME")


def generated_image(batch: Batch, stem: str) -> Image | None:
    """None without --generations, when only the prompts are loaded, or where the generator made no image."""
    folder = batch.options.generations
    if folder is None:
        batch.note("only the prompts were loaded. Give --generations DIR to add a generator's outputs")
        return None
    for suffix in _SUFFIXES:
        if batch.media.find(stem + suffix, folder, "the output"):
            return batch.media.image(stem + suffix, folder, "the output")
    batch.note(f"{{n}} images are missing from {folder}, and are left out of the scores")
    return None


def generated_text(batch: Batch, name: str) -> str:
    path = batch.options.generations and batch.media.find(name, batch.options.generations, "the output")
    return read_text(path).strip() if path else ""
