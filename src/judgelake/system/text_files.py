"""Text as people save it."""

from contextlib import suppress
from pathlib import Path

from judgelake.errors import InputError

NOT_TEXT = "is not UTF-8, UTF-16, UTF-32 or Windows-1252 text. Save it as UTF-8"
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def encoding_of(data: bytes) -> str | None:
    # Left to itself, the library takes short UTF-8 with a minus sign or an arrow in it for Windows-1252.
    with suppress(UnicodeDecodeError):
        if "\0" not in data.decode():
            return "utf-8-sig"
    import charset_normalizer

    found = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    return None if found is None else "utf-8-sig" if found.encoding == "utf_8" else found.encoding


def read_text(path: Path) -> str:
    """Line ends are normalised, so that saving a prompt on Windows does not make it a new prompt."""
    try:
        encoding = encoding_of(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    if encoding is None:
        raise InputError(f"{path} {NOT_TEXT}.")
    return path.read_text(encoding)
