"""Python's search for garbage, where it costs much and finds little."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """For work that makes millions of objects and frees few, as importing Great Expectations does."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        # Together, these count all the new objects as old, so that the next search passes them over.
        gc.freeze()
        gc.unfreeze()
        gc.enable()
