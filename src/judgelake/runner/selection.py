"""Which of the lake's data a run is about."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    """Which pairs and candidates to judge, and how often."""

    datasets: Sequence[str] = ()
    tasks: Sequence[str] = ()
    samples: int | None = None
    limit: int | None = None
    unlabelled: bool = False
    # Exactly these pairs, whatever their role. This is how tournament matches are judged.
    pair_ids: Sequence[str] | None = None
