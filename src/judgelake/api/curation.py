"""Building a benchmark, tournaments, and exports for training."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from judgelake.api.arguments import Judges, Names, Where, dataset_in, judges_of, names_of, terms_of
from judgelake.api.stages import built
from judgelake.api.values import as_flags
from judgelake.calls.selection import Selection
from judgelake.errors import InputError, suggest
from judgelake.workspace import Workspace

if TYPE_CHECKING:
    from judgelake.calls.judging import Judged
    from judgelake.curation.ensemble import Filtered
    from judgelake.curation.generation import Generated
    from judgelake.curation.pairing import Paired
    from judgelake.curation.sampling import Drawn

SUBJECTS = ("pairs", "responses")
STYLES = ("knockout", "consecutive", "round-robin")
# Each export, with what it cannot do without.
EXPORTS = {
    "mmrb2": (),
    "dpo": (),
    "sift": ("judge", "scorer"),
    "grpo": ("judge",),
    "steps": (),
    "responses": ("judge",),
}


@dataclass(frozen=True)
class Exported:
    path: Path
    contents: str


@as_flags
def generate(
    generator: str,
    workspace: Where = None,
    dataset: str | None = None,
    *,
    task: Names = None,
    n: int = 8,
    steps: bool = False,
    limit: int | None = None,
    max_cost: float | None = None,
    executor: str = "auto",
) -> Generated:
    """Sample `n` candidates for each prompt from a chat model in the settings."""
    from judgelake.curation.generation import generating, sample_candidates

    selection = Selection(names_of(dataset), names_of(task), limit=limit)
    with generating(Workspace.locate(workspace), generator, selection, terms_of(executor, max_cost)) as opened:
        return sample_candidates(*opened, n, steps)


@as_flags
def grow(
    generator: str,
    workspace: Where = None,
    dataset: str | None = None,
    *,
    task: Names = None,
    width: int = 3,
    depth: int = 6,
    rollouts: int = 4,
    beam: int = 2,
    limit: int | None = None,
    max_cost: float | None = None,
    executor: str = "auto",
) -> int:
    """Grow trees of solution steps, and return how many steps were valued."""
    from judgelake.curation import tree_search
    from judgelake.curation.generation import generating

    selection = Selection(names_of(dataset), names_of(task), limit=limit)
    with generating(Workspace.locate(workspace), generator, selection, terms_of(executor, max_cost)) as opened:
        return tree_search.grow(*opened, tree_search.Shape(width, depth, rollouts, beam))


@as_flags
def pairs(
    workspace: Where = None,
    dataset: str | None = None,
    *,
    task: Names = None,
    count: int | None = None,
    same_generator: float = 0.5,
    seed: int = 0,
) -> Paired:
    """Make pairs from candidates."""
    from judgelake.curation.pairing import make_pairs

    return make_pairs(Workspace.locate(workspace), dataset, names_of(task), count, same_generator, seed)


@as_flags
def filter_easy(
    judges: Names = None,
    workspace: Where = None,
    dataset: str | None = None,
    *,
    task: Names = None,
    samples: int | None = None,
    limit: int | None = None,
    max_cost: float | None = None,
    executor: str = "auto",
) -> Filtered:
    """Mark the unlabelled pairs on which the judges agree as easy."""
    from judgelake.calls import judging
    from judgelake.calls.run import raise_failures
    from judgelake.curation.ensemble import mark_easy
    from judgelake.lake.current import fetch, snapshot
    from judgelake.lake.schema import IMPORTED, JUDGES

    found = Workspace.locate(workspace)
    dataset = dataset_in(found, dataset)
    with snapshot(found.lake, tables=[JUDGES]) as con:
        imported = {row["judge"] for row in fetch(con, "from lake.judges where kind = ?", [IMPORTED])}
    names = names_of(judges) or [judge.name for judge in judges_of(found, None)]
    if own := [name for name in names if name not in imported]:
        selection = Selection([dataset], names_of(task), samples, limit, unlabelled=True)
        raise_failures(judging.judge(found, judges_of(found, own), selection, terms_of(executor, max_cost)))
    built(found)
    return mark_easy(found, dataset, names_of(task), names)


@as_flags
def sample(
    workspace: Where = None,
    dataset: str | None = None,
    *,
    count: int | None = None,
    where_disagree: Names = None,
    existing: bool = False,
    task: Names = None,
    of: str | None = None,
) -> Drawn:
    """Draw and record what people should label next. `existing` declares the labels so far a random sample."""
    from judgelake.api.results import marts_of
    from judgelake.curation.sampling import draw

    if existing == (count is not None) or (existing and where_disagree):
        raise InputError("give --count N, with or without --where-disagree; or --existing alone.")
    if of not in (None, *SUBJECTS):
        raise InputError(f'a sample cannot be of "{of}". {suggest(str(of), SUBJECTS)}')
    found = Workspace.locate(workspace)
    return draw(found.lake, marts_of(built(found), dataset), names_of(task), of, count, names_of(where_disagree))


def annotate(
    workspace: Where = None,
    dataset: str | None = None,
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
    token: str | None = None,
    criterion: str | None = None,
) -> None:
    """Serve the rating page until interrupted. With `criterion`, raters mark single responses on that alone."""
    from judgelake.rating.criteria import questions_for
    from judgelake.rating.queue import Queue
    from judgelake.rating.server import serve

    found = Workspace.locate(workspace)
    found.verify_lake()
    found.save_settings()
    dataset = dataset_in(found, dataset)
    serve(Queue(found.lake, dataset, bool(criterion), questions_for(found, dataset, criterion)), host, port, token)


@as_flags
def tournament(
    judges: Judges = None,
    workspace: Where = None,
    dataset: str | None = None,
    *,
    task: Names = None,
    style: str = "knockout",
    n: int | None = None,
    seed: int = 0,
    samples: int | None = None,
    limit: int | None = None,
    max_cost: float | None = None,
    executor: str = "auto",
) -> list[Judged]:
    """Play each prompt's candidates off under pairwise judges."""
    from judgelake.calls.judging import records_of
    from judgelake.calls.run import raise_failures
    from judgelake.curation.tournament import play

    if style not in STYLES:
        raise InputError(f'there is no style "{style}". {suggest(style, STYLES)}')
    found = Workspace.locate(workspace)
    selection = Selection(names_of(dataset), names_of(task), samples, limit)
    tallies = play(found, judges_of(found, judges), selection, style, n, seed, terms_of(executor, max_cost))
    raise_failures(tallies)
    return records_of(tallies)


@as_flags
def export(
    format: str,
    path: str | os.PathLike[str],
    workspace: Where = None,
    dataset: str | None = None,
    *,
    judge: str | None = None,
    scorer: str | None = None,
    n: int | None = None,
    unlabelled: bool = False,
    min_score: float | None = None,
    best: bool = False,
) -> Exported:
    """Write a benchmark, or data for training."""
    from judgelake.exports import mmrb2, preferences, responses, rewards
    from judgelake.exports.dataset import opened

    if format not in EXPORTS:
        raise InputError(f'there is no export "{format}". {suggest(format, EXPORTS)}')
    for flag in EXPORTS[format]:
        if {"judge": judge, "scorer": scorer}[flag] is None:
            raise InputError(f"the export {format} needs --{flag} NAME.")
    if (format == "responses") != (min_score is not None or best):
        raise InputError("the export responses, and no other, takes --min-score, --best or both.")
    found, target = Workspace.locate(workspace), Path(path)
    dataset = dataset_in(found, dataset)
    built(found)
    with opened(found, dataset) as data:
        writers = {
            "mmrb2": lambda: mmrb2.write(data, target, unlabelled),
            "dpo": lambda: preferences.write_pairs(data, target, judge),
            "sift": lambda: preferences.write_sifted(data, target, str(judge), str(scorer), n),
            "grpo": lambda: rewards.write_grpo(data, target, str(judge), n),
            "steps": lambda: rewards.write_steps(data, target),
            "responses": lambda: responses.write(data, target, str(judge), min_score, best),
        }
        return Exported(target, writers[format]())
