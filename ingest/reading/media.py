"""Images and videos named or embedded in a file. Nothing outside the allowed folders is read."""

import base64
import binascii
import hashlib
import io
import os
import unicodedata
import urllib.request
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

import PIL.Image

from judgelake.content import Image
from judgelake.errors import require_extra
from judgelake.ingest.options import Options
from judgelake.ingest.reading.problems import BadRow, quoted
from judgelake.material import arrays, images


def is_picture(value: Any) -> bool:
    """Whether a value can only be an image, wherever it stands."""
    is_stored = isinstance(value, dict) and value.keys() == {"bytes", "path"}
    return is_stored or isinstance(value, PIL.Image.Image | Image | PurePath | bytes) or arrays.is_array(value)


class OutOfReach(BadRow):
    """A file is named where none may be opened."""


class Media:
    """Checks each image once, and remembers where its bytes are until the ingest is accepted."""

    def __init__(self, options: Options, scratch: Path) -> None:
        self.files: dict[str, Path] = {}
        self._options, self._scratch = options, scratch
        self._known: dict[tuple[Path, str], Image] = {}
        # By the id of each picture in memory, which is kept beside its PNG so that the id stays its own.
        self._encoded: dict[int, tuple[Any, bytes]] = {}

    def encode_ahead(self, values: Iterable[Any]) -> None:
        """Encode the pictures among these on several cores. One that cannot be is reported when its row is read."""

        def encode(value: Any) -> None:
            with suppress(images.UnreadableImage):
                self._encoded[id(value)] = value, _as_png(value)

        flat = (each for value in values for each in (value if isinstance(value, list) else [value]))
        pictures = {id(each): each for each in flat if arrays.is_array(each) and each.ndim < 4}
        if len(pictures) > 1:
            with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as threads:
                list(threads.map(encode, pictures.values()))

    def image(self, value: Any, folder: Path, name: str) -> Image:
        """`value` is a path, a URL, bytes, a PIL image, an array, or Hugging Face's {"bytes", "path"}."""
        if isinstance(value, PIL.Image.Image) or arrays.is_array(value):
            try:
                data = self._encoded[id(value)][1] if id(value) in self._encoded else _as_png(value)
            except images.UnreadableImage as error:
                raise BadRow(f"the image in {name} {error}") from None
            return self._embedded(data, f"the image in {name}", is_whole=True)
        if isinstance(value, Image | PurePath):
            value = value.data if isinstance(value, Image) else str(value)
        if isinstance(value, dict) and (value.get("bytes") or value.get("path") or value.get("url")):
            value = value.get("bytes") or value.get("path") or value["url"]
        if isinstance(value, bytes):
            return self._embedded(value, f"the image in {name}")
        if not isinstance(value, str) or not value.strip():
            raise BadRow(f"{name} must name an image, not {quoted(value)}")
        value = value.strip()
        if value[:5].lower() == "data:":
            return self._embedded(_data_url(value, name), f"the image in {name}")
        if (folder, value) not in self._known:
            if value.lower().startswith(("http://", "https://")):
                found = self._embedded(self._download(value, name), f"{name} {quoted(value)}")
            else:
                found = self._file(self.locate(value, folder, name), value, name)
            self._known[folder, value] = found
        return self._known[folder, value]

    def find(self, value: str, folder: Path, name: str) -> Path | None:
        roots = [root.resolve() for root in (folder, self._options.image_root) if root]
        outside = False
        for spelling in _spellings(value):
            for root in roots:
                try:
                    path = (root / spelling).resolve()
                    if not any(path.is_relative_to(allowed) for allowed in roots):
                        outside = True
                    elif path.is_file():
                        return path
                except (OSError, ValueError, RuntimeError):
                    continue
        if outside:
            raise OutOfReach(
                f"{name} {quoted(value)} is outside {folder}. If you trust the file, allow it with --image-root DIR"
            )
        return None

    def locate(self, value: str, folder: Path, name: str) -> Path:
        if path := self.find(value, folder, name):
            return path
        places = " or ".join(str(root) for root in (folder, self._options.image_root) if root)
        missing = BadRow if folder.exists() else OutOfReach
        raise missing(f"{name} {quoted(value)} not found in {places}")

    def frames(self, value: str, folder: Path, name: str) -> list[Image]:
        """Evenly spaced frames, the first and the last among them."""
        require_extra("av", "video", "reading video")
        import av

        path, wanted = self.locate(value, folder, name), self._options.frames

        def decoded() -> Iterator[Any]:
            # A playlist could otherwise pull in other files or addresses.
            with path.open("rb") as file, av.open(file, container_options={"protocol_whitelist": "none"}) as video:
                yield from video.decode(video=0)

        try:
            total = sum(1 for _ in decoded())
            picks = [index * (total - 1) // max(wanted - 1, 1) for index in range(wanted)]
            kept = {at: self._frame(frame, name) for at, frame in enumerate(decoded()) if at in picks}
            return [kept[at] for at in picks]
        except (av.FFmpegError, LookupError) as error:
            raise BadRow(f"{name} {quoted(value)} is not a readable video ({error})") from None

    def _frame(self, frame: Any, name: str) -> Image:
        encoded = io.BytesIO()
        frame.to_image().rotate(frame.rotation, expand=True).save(encoded, "JPEG", quality=95)
        return self._embedded(encoded.getvalue(), f"a frame of {name}")

    def _file(self, path: Path, value: str, name: str) -> Image:
        try:
            with path.open("rb") as file:
                data = file.read(images.MAX_BYTES + 1)
        except OSError as error:
            raise BadRow(f"{name} {quoted(value)} cannot be read: {error.strerror}") from None
        sha256 = self._verified(data, f"{name} {quoted(value)}")
        self.files.setdefault(sha256, path)
        return Image(sha256, path.name)

    def _embedded(self, data: bytes, what: str, is_whole: bool = False) -> Image:
        sha256 = self._verified(data, what, is_whole)
        if sha256 not in self.files:
            self.files[sha256] = self._scratch / sha256
            self.files[sha256].write_bytes(data)
        return Image(sha256)

    def _verified(self, data: bytes, what: str, is_whole: bool = False) -> str:
        if len(data) > images.MAX_BYTES:
            raise BadRow(f"{what} is larger than {images.MAX_BYTES // 2**20} MB; scale it down")
        sha256 = hashlib.sha256(data).hexdigest()
        if sha256 not in self.files:
            try:
                (images.media_type if is_whole else images.verify)(data)
            except images.UnreadableImage as error:
                raise BadRow(f"{what} {error}") from None
        return sha256

    def _download(self, url: str, name: str) -> bytes:
        if not self._options.fetch_urls:
            raise BadRow(f"{name} {quoted(url)} is a web address. Give --fetch-urls to download it")
        try:
            with urllib.request.urlopen(url, timeout=60) as response:
                return bytes(response.read(images.MAX_BYTES + 1))
        except Exception as error:  # urllib, http.client and ssl each have their own.
            raise BadRow(f"{name} {quoted(url)} could not be downloaded: {error}") from None


def _as_png(value: Any) -> bytes:
    first, *others = [value] if isinstance(value, PIL.Image.Image) else arrays.pictures_of(value)
    if others:
        raise images.UnreadableImage("is a batch of several. Give them as a list")
    return images.encoded(first)


def _spellings(value: str) -> list[str]:
    """The path as given, then as Windows, macOS or a browser may have written it."""
    if value.startswith("file://"):
        value = unquote(value.removeprefix("file://"))
    elif value.startswith("/data/local-files/?d="):
        # Label Studio's address for a file under its own root.
        value = unquote(value.partition("=")[2])
    slashed = value.replace("\\", "/")
    forms = [value, slashed, unicodedata.normalize("NFC", slashed), unicodedata.normalize("NFD", slashed)]
    if PureWindowsPath(value).drive:
        # From another machine's drive, only the end of the path can still be true.
        parts = PureWindowsPath(value).parts[1:]
        forms += ["/".join(parts[start:]) for start in range(max(len(parts) - 1, 1))]
    return list(dict.fromkeys(forms))


def _data_url(url: str, name: str) -> bytes:
    head, _, body = url.partition(",")
    try:
        data = unquote_to_bytes(body)
        return base64.b64decode(data + b"==") if head.lower().endswith(";base64") else data
    except binascii.Error:
        raise BadRow(f"{name} is a data URL whose base64 is damaged") from None
