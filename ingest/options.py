"""How to read the files of one ingest. Each field is a flag of `judgelake ingest`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

LABEL_ORIGINS = ("human", "construction", "model", "unspecified")


@dataclass(frozen=True)
class Options:
    dataset: str | None = None
    format: str | None = None
    judge: str | None = None
    task: str | None = None
    map: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    label_origin: str | None = None
    no_labels: bool = False
    scale: tuple[float, float] | None = None
    decimal: str | None = None
    pattern: str | None = None
    weights: Mapping[str, str] = field(default_factory=dict)
    match_answers: bool = False
    image_root: Path | None = None
    fetch_urls: bool = False
    frames: int = 8
    generations: Path | None = None
    generator: str | None = None
    skip_bad_rows: bool = False
    replace: bool = False
    slice: Sequence[str] = ()
    held_out: float | None = None
    criteria: Sequence[str] = ()
