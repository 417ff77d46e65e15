"""The demo's pictures: a dark shape that may be off centre, on a background that may be garish."""

import colorsys
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

SIDE = 96
SHAPES = {"circle": 60, "square": 4, "triangle": 3, "pentagon": 5, "hexagon": 6, "octagon": 8}
HUES = {"orange": 0.08, "green": 0.33, "teal": 0.48, "blue": 0.6, "purple": 0.77, "pink": 0.92}
# A background that is more saturated than this is no longer pale.
PALE = 0.35


@dataclass(frozen=True)
class Drawing:
    """`drift` is how far the shape is off centre, and `glare` the background's saturation. Both run from 0 to 1."""

    shape: str
    hue: str
    drift: float
    glare: float

    @property
    def prompt(self) -> str:
        return f"A dark {self.shape} in the middle of a pale {self.hue} card."

    def picture(self) -> Image.Image:
        background = tuple(round(255 * part) for part in colorsys.hsv_to_rgb(HUES[self.hue], self.glare, 1))
        picture, centre = Image.new("RGB", (SIDE, SIDE), background), SIDE / 2 + self.drift * SIDE / 4
        ImageDraw.Draw(picture).regular_polygon((centre, centre, SIDE / 4), SHAPES[self.shape], fill="#303030")
        return picture

    @property
    def rating(self) -> int:
        """From 1 to 5, by how it was made."""
        return round(max(1 + 4 * quality(self.drift, self.glare), 1))


def quality(drift: float, glare: float) -> float:
    return 1 - drift - 1.5 * max(glare - PALE, 0)


def measured(picture: Image.Image) -> tuple[float, float]:
    """Its drift and its glare, as far as they can be seen in its pixels."""
    _, saturation, value = (np.asarray(band) / 255 for band in picture.convert("HSV").split())
    columns = np.nonzero(value < 0.5)[1]
    return float(abs(columns.mean() / picture.width - 0.5) * 4), float(saturation[value >= 0.5].mean())
