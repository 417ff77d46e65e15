"""The flags that say how to read files."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any

from judgelake.api import values
from judgelake.cli.flags import share, taking
from judgelake.ingest.options import LABEL_ORIGINS, Options

_assignments, _scale, _pattern, _frames = map(taking, (values.assignments, values.scale, values.pattern, values.frames))


def options_of(args: argparse.Namespace) -> dict[str, Any]:
    given = {field.name: getattr(args, field.name) for field in fields(Options) if field.name != "judge"}
    return {name: value for name, value in given.items() if value is not None}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """All but --judge, which `run` and `ingest` mean differently."""
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, a folder or hf://OWNER/NAME")
    add = parser.add_argument_group("reading files").add_argument
    add("--dataset", metavar="NAME", help="default: the first file's stem, or its benchmark's name")
    add("--format", metavar="F", help="default: detected from each file")
    add("--task", metavar="NAME", help="the task of rows that name none (default: general)")
    add("--map", type=_assignments, action="append", metavar="OURS=THEIRS", help="read a column under another name")
    add("--labels", type=_assignments, action="append", metavar="VALUE=SIDE", help="such as 0=A,1=B,2=tie")
    add("--label-origin", choices=LABEL_ORIGINS, help="who made the labels, where the file does not say")
    add("--no-labels", action="store_true", help="leave the labels out, so that ratings decide them")
    add("--criteria", action="extend", nargs="+", metavar="COLUMN", help="read each as ratings on one criterion")
    add("--scale", type=_scale, metavar="LOW-HIGH", help="the rating scale; for pairs, from strongly B to strongly A")
    add("--decimal", choices=("point", "comma"), help="the decimal mark, where a number could be read two ways")
    add("--pattern", type=_pattern, metavar="REGEX", help="captures the verdict in replies that come without one")
    add("--weights", type=_assignments, action="append", metavar="CRITERION=W", help="how imported scores combine")
    add("--match-answers", action="store_true", help="mark candidates correct by their final answer and `reference`")
    add("--image-root", type=Path, metavar="DIR", help="a folder, besides the file's own, that may hold its images")
    add("--fetch-urls", action="store_true", help="download images given as http(s) addresses")
    add("--frames", type=_frames, metavar="N", help="frames sampled from each video (default 8)")
    add("--generations", type=Path, metavar="DIR", help="a generator's outputs for ROVER, UniGenBench or UniREditBench")
    add("--generator", metavar="NAME", help="who made them (default: the folder's name)")
    add("--skip-bad-rows", action="store_true", help="load the good rows, and save the rest with reasons")
    add("--replace", action="store_true", help="accept changed content, retiring what was judged on the old")
    add("--slice", action="append", metavar="COLUMN", help="also report accuracy by this column; repeatable")
    add("--held-out", type=share, metavar="SHARE", help="keep this share of the prompts out of sight, for the answer")
