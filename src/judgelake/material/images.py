"""Image bytes: their type, whether they decode, and what a provider is sent."""

import io
import warnings
from dataclasses import dataclass
from functools import lru_cache

from PIL import Image, ImageOps

MAX_PIXELS = 100_000_000
MAX_BYTES = 100 * 2**20
MEDIA_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "WEBP": "image/webp", "GIF": "image/gif"}
_EXIF_ORIENTATION = 0x0112
_DECODE_ERRORS = (OSError, SyntaxError, ValueError, EOFError)


class UnreadableImage(ValueError):
    """The message completes the sentence "the image …"."""


def _open(data: bytes) -> Image.Image:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            image = Image.open(io.BytesIO(data), formats=list(MEDIA_TYPES))
    except Image.DecompressionBombError:
        raise UnreadableImage(f"has more than {MAX_PIXELS:,} pixels; scale it down") from None
    except _DECODE_ERRORS:
        raise UnreadableImage("is not a PNG, JPEG, WebP or GIF; convert it to one") from None
    if image.width * image.height > MAX_PIXELS:
        raise UnreadableImage(f"has more than {MAX_PIXELS:,} pixels; scale it down")
    return image


def _media_type(image: Image.Image) -> str:
    # Cameras write JPEGs with a second picture attached, which Pillow calls MPO.
    return MEDIA_TYPES.get(image.format or "", "image/jpeg")


def media_type(data: bytes) -> str:
    return _media_type(_open(data))


def verify(data: bytes) -> None:
    """Decode the image, since a cut-off file still has a good header."""
    image = _open(data)
    try:
        image.draft(None, (64, 64))
        image.load()
    except _DECODE_ERRORS as error:
        raise UnreadableImage(f"is damaged ({error}); save it again") from None


def upright(data: bytes) -> Image.Image:
    image = ImageOps.exif_transpose(_open(data))
    if image.mode.startswith("I"):
        # A plain conversion would clip 16-bit greys to white.
        image = image.convert("I").point(lambda value: value / 257).convert("L")
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")


def encoded(picture: Image.Image) -> bytes:
    """A picture in memory as a PNG, which loses nothing."""
    picture, file = ImageOps.exif_transpose(picture), io.BytesIO()
    if picture.mode.startswith("I") and picture.mode != "I;16":
        picture = _as_grey(picture)
    is_storable = picture.mode in ("1", "L", "LA", "I;16", "P", "RGB", "RGBA")
    (picture if is_storable else picture.convert("RGB")).save(file, "PNG")
    return file.getvalue()


def _as_grey(picture: Image.Image) -> Image.Image:
    """Pillow's own conversion clips all above 255 to white. The mode I does not say how many bits are in use."""
    import numpy as np

    values = np.asarray(picture).clip(0)
    if picture.mode == "I" and values.max() <= 255:
        return Image.fromarray(values.astype(np.uint8))
    return Image.fromarray((values >> 15 if values.max() > 65535 else values).astype(np.uint16))


@dataclass(frozen=True)
class Prepared:
    data: bytes
    media_type: str
    changes: tuple[str, ...] = ()


# Both orders and all samples of a pair are sent together, so a few entries serve most calls.
@lru_cache(maxsize=32)
def prepare(
    data: bytes,
    *,
    accepted: tuple[str, ...] = tuple(MEDIA_TYPES.values()),
    max_side: int | None = None,
    max_bytes: int | None = None,
) -> Prepared:
    """The original bytes, unless a provider would refuse them or show them differently from a viewer."""
    image = _open(data)
    original_type = _media_type(image)
    changes = _needed_conversions(image)
    if original_type not in accepted:
        changes.append(f"converted from {original_type}")
    side = min(max(image.size), max_side or max(image.size))
    if not changes and side == max(image.size) and len(data) <= (max_bytes or len(data)):
        return Prepared(data, original_type)

    picture = upright(data)
    lossy = original_type == "image/jpeg"
    while True:
        picture.thumbnail((side, side), Image.Resampling.LANCZOS)
        encoded = io.BytesIO()
        picture.save(encoded, "JPEG" if lossy else "PNG", quality=95)
        if max_bytes is None or encoded.tell() <= max_bytes or side <= 64:
            break
        side, lossy = (side * 3 // 4 if lossy else side), True
    if side < max(image.size):
        changes.append(f"downscaled from {image.width}x{image.height} to {picture.width}x{picture.height}")
    changes.append(f"saved as {'JPEG' if lossy else 'PNG'}")
    return Prepared(encoded.getvalue(), "image/jpeg" if lossy else "image/png", tuple(changes))


def _needed_conversions(image: Image.Image) -> list[str]:
    changes = []
    if "exif" in image.info and image.getexif().get(_EXIF_ORIENTATION, 1) in range(2, 9):
        changes.append("rotated upright")
    if image.mode == "CMYK" or image.mode.startswith("I"):
        changes.append(f"converted from {image.mode} to RGB")
    if image.has_transparency_data and image.convert("RGBA").getchannel("A").getextrema() != (255, 255):
        changes.append("transparency flattened on white")
    if image.format != "MPO" and getattr(image, "is_animated", False):
        changes.append("first frame only")
    return changes
