"""Pictures that come as NumPy arrays or PyTorch tensors. `client.py` has the same rules, since it stands alone."""

from typing import Any

import numpy as np
from PIL import Image

from judgelake.material.images import UnreadableImage

_CHANNELS = (1, 3, 4)
VIDEO_FRAMES = 8


def is_array(value: Any) -> bool:
    """Whether it is an array of numbers with the dimensions of a picture, or of a batch of them."""
    is_numeric = getattr(getattr(value, "dtype", None), "kind", "f") in "fiub"
    return hasattr(value, "dtype") and getattr(value, "ndim", 0) >= 2 and is_numeric


def pictures_of(value: Any) -> list[Image.Image]:
    """One picture from H × W, H × W × C or C × H × W, and several from a batch of those."""
    if hasattr(value, "detach"):
        # NumPy has no bfloat16.
        value = value.detach().cpu()
        value = (value.float() if value.is_floating_point() else value).numpy()
    array = np.asarray(value)
    if array.ndim not in (2, 3, 4) or not array.size:
        raise UnreadableImage(f"has the shape {array.shape}. Give H × W, H × W × C or C × H × W")
    return [_picture(each) for each in (array if array.ndim == 4 else [array])]


def frames_of(video: Any) -> list[Any]:
    """Evenly spaced frames of T × C × H × W or C × T × H × W, the first and the last among them."""
    if video.shape[0] in _CHANNELS and video.shape[1] not in _CHANNELS and video.shape[3] not in _CHANNELS:
        video = video.swapaxes(0, 1)
    return [video[at] for at in np.unique(np.linspace(0, len(video) - 1, VIDEO_FRAMES).astype(int))]


def _picture(array: np.ndarray) -> Image.Image:
    if array.ndim == 3:
        is_first, is_last = array.shape[0] in _CHANNELS, array.shape[2] in _CHANNELS
        if is_first and is_last:
            raise UnreadableImage(
                f"has the shape {array.shape}, whose channels could be first or last. Give a PIL image"
            )
        if not (is_first or is_last):
            raise UnreadableImage(f"has the shape {array.shape}. Give 1, 3 or 4 channels, first or last")
        array = np.moveaxis(array, 0, 2) if is_first else array
        array = array[:, :, 0] if array.shape[2] == 1 else array
    return Image.fromarray(np.ascontiguousarray(_as_bytes(array)))


def _as_bytes(array: np.ndarray) -> np.ndarray:
    if array.dtype == np.uint8:
        return array
    low, high = array.min(), array.max()
    if array.dtype.kind in "iu":
        if low < 0 or high > 255:
            raise UnreadableImage(f"has whole numbers from {low} to {high}. Give them from 0 to 255")
        return array.astype(np.uint8)
    if np.isnan(low):
        raise UnreadableImage("holds NaN. Give floats from 0 to 1")
    if low < 0 or high > 1:
        raise UnreadableImage(
            f"has floats from {low:.3g} to {high:.3g}. Give floats from 0 to 1, or uint8. "
            "A diffusion model's output becomes that with (x / 2 + 0.5).clamp(0, 1)"
        )
    return np.rint(array.astype(np.float32, copy=False) * 255).astype(np.uint8)
