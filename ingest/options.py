"""How to read the files of one ingest. Each field is a flag of `judgelake ingest`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from judgelake import flags
from judgelake.flags import Flag, switch

LABEL_ORIGINS = ("human", "construction", "model", "unspecified")


def _assigning(metavar: str, help: str) -> Flag:
    return Flag(metavar, help, flags.assignments, repeats=True)


def _columns(help: str) -> Flag:
    return Flag("COLUMN", help, repeats=True, takes_many=True)


@dataclass(frozen=True)
class Options:
    dataset: Annotated[str | None, Flag("NAME", "default: the first file's stem, or its benchmark's name")] = None
    format: Annotated[str | None, Flag("F", "default: detected from each file")] = None
    judge: Annotated[str | None, Flag("NAME", "the author of the verdicts or scores; overrides the file")] = None
    task: Annotated[str | None, Flag("NAME", "the task of rows that name none (default: general)")] = None
    map: Annotated[Mapping[str, str], _assigning("OURS=THEIRS", "read a column under another name")] = field(
        default_factory=dict
    )
    labels: Annotated[Mapping[str, str], _assigning("VALUE=SIDE", "such as 0=A,1=B,2=tie")] = field(
        default_factory=dict
    )
    label_origin: Annotated[
        str | None, Flag(None, "who made the labels, where the file does not say", choices=LABEL_ORIGINS)
    ] = None
    no_labels: Annotated[bool, switch("leave the labels out, so that ratings decide them")] = False
    criteria: Annotated[Sequence[str], _columns("read each as ratings on one criterion")] = ()
    scores: Annotated[Sequence[str], _columns("read each as the scores of a judge of that name")] = ()
    scale: Annotated[
        tuple[float, float] | None,
        Flag("LOW-HIGH", "the rating scale; for pairs, from strongly B to strongly A", flags.scale),
    ] = None
    decimal: Annotated[
        str | None, Flag(None, "the decimal mark, where a number could be read two ways", choices=("point", "comma"))
    ] = None
    pattern: Annotated[
        str | None, Flag("REGEX", "captures the verdict in replies that come without one", flags.pattern)
    ] = None
    weights: Annotated[Mapping[str, str], _assigning("CRITERION=W", "how imported scores combine")] = field(
        default_factory=dict
    )
    match_answers: Annotated[bool, switch("mark candidates correct by their final answer and `reference`")] = False
    image_root: Annotated[
        Path | None, Flag("DIR", "a folder, besides the file's own, that may hold its images", Path)
    ] = None
    fetch_urls: Annotated[bool, switch("download images given as http(s) addresses")] = False
    frames: Annotated[int, Flag("N", "frames sampled from each video", flags.frames)] = 8
    generations: Annotated[
        Path | None, Flag("DIR", "a generator's outputs for ROVER, UniGenBench or UniREditBench", Path)
    ] = None
    generator: Annotated[str | None, Flag("NAME", "who made them (default: the folder's name)")] = None
    skip_bad_rows: Annotated[bool, switch("load the good rows, and save the rest with reasons")] = False
    replace: Annotated[bool, switch("accept changed content, retiring what was judged on the old")] = False
    slice: Annotated[Sequence[str], Flag("COLUMN", "also report accuracy by this column", repeats=True)] = ()
    held_out: Annotated[
        float | None, Flag("SHARE", "keep this share of the prompts out of sight, for the answer", flags.share)
    ] = None

    @property
    def named_columns(self) -> list[str]:
        """Those that hold ratings or scores, whatever they are called."""
        return [*self.criteria, *self.scores]
