"""Stable hashes. Ids and call keys are made of them, so changing one makes users pay again."""

import hashlib
import zlib
from typing import Any, BinaryIO

import orjson


def canonical(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()


def digest(*values: Any) -> str:
    """128 bits of the SHA-256 of the values' canonical JSON."""
    return hashlib.sha256(orjson.dumps(values, option=orjson.OPT_SORT_KEYS)).hexdigest()[:32]


def derived_id(*values: Any) -> str:
    return digest(*values)[:20]


def coin(*values: Any) -> bool:
    """A fair coin that always falls the same way for the same values."""
    return int(digest(*values)[0], 16) < 8


def checksum(file: BinaryIO) -> str:
    crc = 0
    while chunk := file.read(2**22):
        crc = zlib.crc32(chunk, crc)
    return f"{crc:08x}"
