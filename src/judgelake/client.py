"""A client of `judgelake serve` in one file, to copy to where judgelake cannot be installed.

It runs on Python 3.10 with the standard library. Images need Pillow, and arrays and tensors numpy too.

    client = Client("http://127.0.0.1:8600")
    rewards, details = client.flow_grpo(images, prompts, metadata)
"""

from __future__ import annotations

import base64
import http.client
import io
import json
import os
import time
import urllib.error
import urllib.request
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import parse_qs, urlsplit

_CHANNELS = (1, 3, 4)
# The server has saved whatever it answered, so asking again costs nothing. These pauses outlast a restart of it.
_PAUSES = (1, 2, 4, 8, 16)


class ClientError(Exception):
    """The server refused a request, or cannot be reached."""


class Client:
    """Safe to use from several threads. The token is `token`, or else the variable JUDGELAKE_TOKEN."""

    def __init__(self, address: str, token: str | None = None) -> None:
        parts = urlsplit(address)
        token = token or parse_qs(parts.query).get("token", [""])[0] or os.environ.get("JUDGELAKE_TOKEN")
        self._address = f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
        self._headers = {"Content-Type": "application/json"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"
        about = self._send("", None, pauses=())
        self._headers["Judgelake-Judge"] = json.dumps(f"{about['name']}@{about['version']}")
        self._most_bytes = about["most_bytes"]

    def score(self, prompts: Sequence[Any], responses: Sequence[Any], **columns: Any) -> list[float | None]:
        """Give a score for each response, which is a text or an image, or None where nothing usable came back."""
        return self._ask("score", "responses", prompts, responses, columns)["scores"]

    def reward(self, prompts: Sequence[Any], completions: Sequence[Any], **columns: Any) -> list[float | None]:
        """Give a reward for each completion, by the server's --on-failure and --opponents."""
        return self._ask("reward", "completions", prompts, completions, columns)["rewards"]

    def flow_grpo(
        self, images: Any, prompts: Sequence[str], metadata: Sequence[Any] | None = None
    ) -> tuple[list[float], dict[str, list[float]]]:
        """A scorer for Flow-GRPO's table of rewards. For a weighted sum, the dictionary has each member's scores."""
        found = self._ask("reward", "completions", prompts, images, {"metadata": metadata})
        rewards = found.pop("rewards")
        if None in rewards:
            raise ClientError("Flow-GRPO needs a number for each image. Serve the judge without --on-failure none.")
        return rewards, {name: [float("nan") if x is None else x for x in own] for name, own in found.items()}

    def _ask(
        self, route: str, name: str, prompts: Sequence[Any], responses: Any, columns: dict[str, Any]
    ) -> dict[str, list[Any]]:
        lists = {"prompts": list(prompts), name: [_response(each) for each in responses]}
        for column, values in columns.items():
            if isinstance(values, (str, int)):
                lists[column] = [values] * len(prompts)
            elif values is not None:
                lists[column] = [_plain(value, "image" in column) for value in values]
        for column, values in lists.items():
            if len(values) != len(prompts):
                raise ClientError(f"there are {len(prompts)} prompts and {len(values)} {column}. Give one for each.")
        found: dict[str, list[Any]] = {f"{route}s": [None] * len(prompts)}
        for numbers in self._parts(lists):
            reply = self._send(route, {column: [values[n] for n in numbers] for column, values in lists.items()})
            for key, values in {**reply.pop("members", {}), **reply}.items():
                for number, value in zip(numbers, values, strict=True):
                    found.setdefault(key, [None] * len(prompts))[number] = value
        return found

    def _parts(self, lists: dict[str, list[Any]]) -> Iterator[list[int]]:
        """Share the items out among requests that fit. A prompt's completions are rivals, and stay together."""
        groups: dict[str, list[int]] = {}
        for number, prompt in enumerate(lists["prompts"]):
            groups.setdefault(json.dumps(prompt), []).append(number)
        part: list[int] = []
        total = 0
        for numbers in groups.values():
            size = sum(len(json.dumps(values[n])) + 2 for values in lists.values() for n in numbers)
            if part and total + size > 0.99 * self._most_bytes:
                yield part
                part, total = [], 0
            if size > self._most_bytes:
                raise ClientError(f"one prompt's items are over the server's {self._most_bytes >> 20} MB. Send fewer.")
            part, total = part + numbers, total + size
        if part:
            yield part

    def _send(self, route: str, body: Any, pauses: Sequence[float] = _PAUSES) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self._address}/{route}", data, self._headers)
        # The token is for the server alone, and not for a proxy.
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for pause in (*pauses, None):
            try:
                with opener.open(request) as response:
                    return json.load(response)
            except urllib.error.HTTPError as error:
                text = error.read().decode(errors="replace")
                reason = json.loads(text)["error"] if text.startswith("{") else text[:300]
                raise ClientError(f"{self._address}: {reason}") from None
            except (OSError, http.client.HTTPException) as error:
                if pause is None:
                    raise ClientError(f"cannot reach {self._address}: {error}. Is `judgelake serve` running?") from None
                time.sleep(pause)


def _response(value: Any) -> Any:
    return [["image", _data_url(value)]] if _is_image(value) else _plain(value)


def _is_image(value: Any) -> bool:
    return isinstance(value, bytes) or hasattr(value, "getpixel") or getattr(value, "ndim", 0) >= 2


def _plain(value: Any, may_be_image: bool = False) -> Any:
    """As JSON can hold it."""
    if may_be_image and _is_image(value):
        return _data_url(value)
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(each, may_be_image) for each in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _data_url(image: Any) -> str:
    if not isinstance(image, bytes):
        file = io.BytesIO()
        (image if hasattr(image, "getpixel") else _picture(image)).save(file, "PNG")
        image = file.getvalue()
    return f"data:;base64,{base64.b64encode(image).decode()}"


def _picture(value: Any) -> Any:
    import numpy as np
    from PIL import Image

    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = (value.float() if value.is_floating_point() else value).numpy()
    array = np.asarray(value)
    if array.ndim == 3 and (array.shape[0] in _CHANNELS) != (array.shape[2] in _CHANNELS):
        array = np.moveaxis(array, 0, 2) if array.shape[0] in _CHANNELS else array
        array = array[:, :, 0] if array.shape[2] == 1 else array
    elif array.ndim != 2:
        raise ClientError(f"an image has the shape {array.shape}. Give 1, 3 or 4 channels, either first or last.")
    most = 255 if array.dtype.kind in "iu" else 1
    if not 0 <= array.min() <= array.max() <= most:
        raise ClientError(
            f"an image has values from {array.min()} to {array.max()}. Give uint8, or floats from 0 to 1."
        )
    if most == 1:
        array = np.rint(array.astype(np.float32) * 255)
    return Image.fromarray(np.ascontiguousarray(array.astype(np.uint8)))
