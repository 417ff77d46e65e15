"""What can be counted in a response without a judge: its phrases, and how its picture looks."""

import re

import numpy as np

from judgelake.material import images

PICTURE_TRAITS = ("saturation", "contrast", "brightness", "sharpness")
_WORD = re.compile(r"\w+(?:['’]\w+)*")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_MOST_WORDS, _LONGEST_PHRASE, _SIDE = 3000, 3, 128


def words_of(text: str) -> list[str]:
    """In lower case, with each number made 0. Of a very long text, its start and its end."""
    words = _WORD.findall(_NUMBER.sub("0", text.lower()))
    return words if len(words) <= _MOST_WORDS else words[: _MOST_WORDS // 2] + words[-_MOST_WORDS // 2 :]


def phrases_of(words: list[str]) -> set[str]:
    sizes = range(1, _LONGEST_PHRASE + 1)
    return {" ".join(words[start : start + size]) for size in sizes for start in range(len(words) - size + 1)}


def picture_traits(data: bytes) -> dict[str, float]:
    """Each is measured on a small copy of the same size for all, so that resolution does not count."""
    small = images.upright(data).convert("RGB").resize((_SIDE, _SIDE), reducing_gap=2)
    grey = np.asarray(small.convert("L"), float) / 255
    edges = 4 * grey[1:-1, 1:-1] - grey[:-2, 1:-1] - grey[2:, 1:-1] - grey[1:-1, :-2] - grey[1:-1, 2:]
    saturation = np.asarray(small.convert("HSV").getchannel("S"), float) / 255
    return dict(zip(PICTURE_TRAITS, (saturation.mean(), grey.std(), grey.mean(), edges.std()), strict=True))
