"""Commands as they are printed for the reader to run."""

import shlex

# Their value is a user's name for something, which may start with a dash.
_NAMING = ("--dataset", "--judge", "--task", "--criterion", "--generator", "--against", "--batch")


def command(name: str, *words: str) -> str:
    """Between backticks, which mark code in every sentence that is printed."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in _NAMING and word.startswith("-"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return f"`{shlex.join(['judgelake', name, *joined])}`"
