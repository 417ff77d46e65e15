"""Commands as they are printed for the reader to run."""

import shlex


def command(name: str, *words: str) -> str:
    """Between backticks, which mark code in every sentence that is printed."""
    return f"`{shlex.join(['judgelake', name, *words])}`"
