"""A training run's steps are grouped into windows, each of which counts as a generator."""

import math

WINDOWS = 10


def window(step: int, max_steps: int | None) -> str:
    """A tenth of the run. Where its length is unknown, the windows widen as it goes on, so that they stay few."""
    if max_steps:
        size = math.ceil(max_steps / WINDOWS)
        step = min(step, max_steps - 1)
    else:
        size = 5 if step < 20 else 10 ** (len(str(step)) - 1)
    first = step // size * size
    return f"step {first}" if size == 1 else f"steps {first}-{first + size - 1}"
