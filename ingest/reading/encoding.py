"""From a file's bytes to its text: gzip, and the encodings that people save in."""

import gzip
import tempfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

from judgelake.ingest.reading.problems import ALWAYS_EXPANDS_TO, MAX_EXPANSION, MAX_ROW_BYTES, BadFile
from judgelake.system.text_files import NOT_TEXT, encoding_of

_CHUNK = 2**22


def expansion_limit(path: Path) -> int:
    return max(ALWAYS_EXPANDS_TO, path.stat().st_size * MAX_EXPANSION)


def decompressed(path: Path, scratch: Path) -> Path:
    with path.open("rb") as file:
        if file.read(2) != b"\x1f\x8b":
            return path
    limit = expansion_limit(path)
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as plain, gzip.open(path) as packed:
        try:
            while chunk := packed.read(_CHUNK):
                plain.write(chunk)
                if plain.tell() > limit:
                    raise BadFile(f"it expands beyond {limit / 2**20:,.0f} MB. If that is right, unpack it first")
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise BadFile(f"its gzip data is damaged ({error}). Copy or download it again") from None
    return Path(plain.name)


def detect_encoding(path: Path) -> str:
    """From the first stretch that is not plain ASCII, since a large file is never held whole."""
    with path.open("rb") as file:
        chunks = iter(partial(file.read, _CHUNK), b"")
        sample = next((chunk for chunk in chunks if not chunk.isascii() or 0 in chunk[:1024]), b"")
        line_end = file.readline(_CHUNK)
        sample += line_end + file.read(-len(line_end) % 4 if 0 in line_end else 0)
    if encoding := encoding_of(sample):
        return encoding
    raise not_text(path)


def not_text(path: Path) -> BadFile:
    with path.open(encoding="utf-8", errors="replace") as file:
        line = next((number for number, text in enumerate(lines(file), 1) if "\ufffd" in text), 1)
    return BadFile(f"line {line} {NOT_TEXT}")


def too_long(row: int | None) -> BadFile:
    return BadFile(f"it is longer than {MAX_ROW_BYTES // 2**20} MB. Keep images in files of their own", row)


def lines(file: TextIO) -> Iterator[str]:
    number = 0
    while line := file.readline(MAX_ROW_BYTES + 1):
        number += 1
        if len(line) > MAX_ROW_BYTES:
            raise too_long(number)
        yield line
