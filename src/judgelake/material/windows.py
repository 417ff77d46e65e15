"""A training run's steps are grouped into windows, each of which counts as a generator."""

import math

WINDOWS = 10


def window(step: int, max_steps: int | None) -> str:
    """A tenth of the run. Where its length is unknown, the windows widen as it goes on, so that they stay few."""
    if max_steps:
        return window_among(min(step, max_steps - 1), 0, max_steps - 1)
    size = 5 if step < 20 else 10 ** (len(str(step)) - 1)
    return _name(step // size * size, step // size * size + size - 1)


def window_among(step: int, first: int, last: int) -> str:
    size = math.ceil((last - first + 1) / WINDOWS)
    start = first + (step - first) // size * size
    return _name(start, min(start + size - 1, last))


def _name(first: int, last: int) -> str:
    return f"step {first}" if first == last else f"steps {first}-{last}"
