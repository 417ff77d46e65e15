"""Errors that reach the user as a message and an exit code, never as a traceback."""

import difflib
import importlib.util
import re
from collections.abc import Iterable
from typing import ClassVar

# Whole commands, and users' own text, stand between backticks or quotes.
_FLAG = re.compile(r"""`[^`]*`|"[^"\n]*"|(?<![\w/-])--(?P<flag>[a-z]+(?:-[a-z]+)*)(?: (?P<value>[A-Z]+\b(?!=)))?""")


class JudgelakeError(Exception):
    """Work or a check failed."""

    exit_code = 1
    # Messages name flags. Outside the command line, they name the arguments that stand for those.
    names_flags: ClassVar[bool] = False

    def __str__(self) -> str:
        message = super().__str__()
        return message if JudgelakeError.names_flags else _FLAG.sub(_as_argument, message)


def _as_argument(found: re.Match[str]) -> str:
    if not found["flag"]:
        return found[0]
    name = found["flag"].replace("-", "_")
    return f"{name}={found['value']}" if found["value"] else f"`{name}`"


class InputError(JudgelakeError):
    """A file, flag or setting is wrong."""

    exit_code = 2


def suggest(word: str, valid: Iterable[str]) -> str:
    """The sentence that follows "unknown X": the nearest valid name, or else all of them."""
    names = sorted(valid)
    if nearest := difflib.get_close_matches(word, names, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Choose from: {', '.join(names)}." if names else "There are none yet."


def require_extra(module: str, extra: str, purpose: str) -> None:
    try:
        found = importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:
        found = False
    if not found:
        raise InputError(
            f'{purpose} needs the "{extra}" extra. In the judgelake checkout, run: pip install ".[{extra}]"'
        )
