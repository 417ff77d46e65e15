"""Building a benchmark, tournaments, and exports for training."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from judgelake import flags
from judgelake.api.arguments import (
    Dataset,
    ExecutorName,
    Host,
    Judges,
    Limit,
    MaxCost,
    Names,
    Port,
    Samples,
    Seed,
    Tasks,
    Token,
    Where,
    dataset_in,
    judges_of,
    names_and_settings,
    names_of,
    run_options,
)
from judgelake.api.stages import built
from judgelake.errors import InputError, suggest
from judgelake.flags import Flag, as_flags, switch
from judgelake.runner.selection import Selection
from judgelake.workspace import Workspace

if TYPE_CHECKING:
    from judgelake.curation.ensemble import Filtered
    from judgelake.curation.generation import Generated
    from judgelake.curation.pairing import Paired
    from judgelake.curation.sampling import Drawn
    from judgelake.runner.progress import Judged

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
Generator = Annotated[str, Flag("NAME", "a chat model under [judges] in judgelake.toml")]


@dataclass(frozen=True)
class Exported:
    path: Path
    contents: str


@as_flags
def generate(
    generator: Generator,
    workspace: Where = None,
    dataset: Dataset = None,
    *,
    task: Tasks = None,
    n: Annotated[int, Flag("N", "candidates per prompt", flags.positive, name="-n")] = 8,
    steps: Annotated[bool, switch("ask for steps and a final answer, as the task reasoning does")] = False,
    limit: Limit = None,
    max_cost: MaxCost = None,
    executor: ExecutorName = "auto",
) -> "Generated":
    """Sample `n` candidates for each prompt from a chat model in the settings."""
    from judgelake.curation.generation import generating, sample_candidates

    selection = Selection(names_of(dataset), names_of(task), limit=limit)
    with generating(Workspace.locate(workspace), generator, selection, run_options(executor, max_cost)) as opened:
        return sample_candidates(*opened, n, steps)


@as_flags
def grow(
    generator: Generator,
    workspace: Where = None,
    dataset: Dataset = None,
    *,
    task: Tasks = None,
    width: Annotated[int, Flag("N", "next steps tried from a step", flags.positive)] = 3,
    depth: Annotated[int, Flag("N", "most steps in a solution", flags.positive)] = 6,
    rollouts: Annotated[int, Flag("N", "completions that value a step", flags.positive)] = 4,
    beam: Annotated[int, Flag("N", "steps per prompt and level that are grown further", flags.positive)] = 2,
    limit: Limit = None,
    max_cost: MaxCost = None,
    executor: ExecutorName = "auto",
) -> int:
    """Grow trees of solution steps, and return how many steps were valued."""
    from judgelake.curation import tree_search
    from judgelake.curation.generation import generating

    selection = Selection(names_of(dataset), names_of(task), limit=limit)
    with generating(Workspace.locate(workspace), generator, selection, run_options(executor, max_cost)) as opened:
        return tree_search.grow(*opened, tree_search.Shape(width, depth, rollouts, beam))


@as_flags
def pairs(
    workspace: Where = None,
    dataset: Dataset = None,
    *,
    task: Tasks = None,
    count: Annotated[int | None, Flag("N", "pairs in all (default: two per prompt)", flags.positive)] = None,
    same_generator: Annotated[float, Flag("SHARE", "of the pairs", flags.share)] = 0.5,
    seed: Seed = 0,
) -> "Paired":
    """Make pairs from candidates."""
    from judgelake.curation.pairing import make_pairs

    return make_pairs(Workspace.locate(workspace), dataset, names_of(task), count, same_generator, seed)


@as_flags
def filter_easy(
    judges: Judges = None,
    workspace: Where = None,
    dataset: Dataset = None,
    *,
    task: Tasks = None,
    samples: Samples = None,
    limit: Limit = None,
    max_cost: MaxCost = None,
    executor: ExecutorName = "auto",
) -> "Filtered":
    """Mark the unlabelled pairs on which the judges agree as easy."""
    from judgelake.curation.ensemble import mark_easy
    from judgelake.lake.current import fetch, snapshot
    from judgelake.lake.schema import IMPORTED, JUDGES
    from judgelake.runner import judging
    from judgelake.runner.names import judges_to_run
    from judgelake.runner.progress import raise_failures

    found = Workspace.locate(workspace)
    dataset = dataset_in(found, dataset)
    with snapshot(found.lake, tables=[JUDGES]) as con:
        imported = {row["judge"] for row in fetch(con, "from lake.judges where kind = ?", [IMPORTED])}
    names, settings = names_and_settings(found, judges)
    if own := judges_to_run(found, [name for name in names if name not in imported], settings):
        selection = Selection([dataset], names_of(task), samples, limit, unlabelled=True)
        raise_failures(judging.judge(found, own, selection, run_options(executor, max_cost)))
    built(found)
    voters = [*(judge.name for judge in own), *(name for name in names if name in imported)]
    return mark_easy(found, dataset, names_of(task), voters)


@as_flags
def sample(
    workspace: Where = None,
    dataset: Dataset = None,
    *,
    count: Annotated[int | None, Flag("N", "how many; a random draw ends on a whole prompt", flags.positive)] = None,
    where_disagree: Annotated[Names, Flag("JUDGE", "only where these two to four differ", takes_many=True)] = None,
    existing: Annotated[bool, switch("declare the labels so far a random sample")] = False,
    task: Tasks = None,
    of: Annotated[str | None, Flag(None, "default: pairs, if the dataset has any", choices=SUBJECTS)] = None,
    label_with: Annotated[str | None, Flag("JUDGE", "have this judge label the draw, in place of people")] = None,
    max_cost: MaxCost = None,
) -> "Drawn":
    """Draw and record what people should label next. `existing` declares the labels so far a random sample.

    With `label_with`, that judge labels the draw, and its labels count as model-labelled.
    """
    from judgelake.api.results import marts_of
    from judgelake.curation import labelling, sampling

    if existing == (count is not None) or (existing and where_disagree):
        raise InputError("give --count N, with or without --where-disagree; or --existing alone.")
    found = Workspace.locate(workspace)
    if label_with and existing:
        raise InputError("--existing draws nothing new, so --label-with has nothing to label. Give --count N.")
    labellers = judges_of(found, [label_with]) if label_with else []
    if len(labellers) > 1:
        raise InputError(f'--label-with takes one judge, and "{label_with}" names several.')
    marts = marts_of(built(found), dataset)
    subject = of or sampling.usual_subject(marts)
    for judge in labellers:
        labelling.check(judge, subject)
    drawn = sampling.draw(found.lake, marts, names_of(task), subject, count, names_of(where_disagree))
    for judge in labellers:
        drawn = labelling.label(found, drawn, judge, marts.all_criteria, run_options("auto", max_cost))
    return drawn


def annotate(
    workspace: Where = None,
    dataset: Dataset = None,
    *,
    host: Host = "127.0.0.1",
    port: Port = None,
    token: Token = None,
    criterion: Annotated[
        str | None, Flag("TEXT", "ask only this of single responses: a criterion's name, or your own words")
    ] = None,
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
    dataset: Dataset = None,
    *,
    task: Tasks = None,
    style: Annotated[str, Flag(None, "who meets whom", choices=STYLES)] = "knockout",
    n: Annotated[
        int | None, Flag("N", "entrants (default: 8 for a knockout, otherwise all)", flags.positive, name="-n")
    ] = None,
    seed: Seed = 0,
    samples: Samples = None,
    limit: Limit = None,
    max_cost: MaxCost = None,
    executor: ExecutorName = "auto",
) -> "list[Judged]":
    """Play each prompt's candidates off under pairwise judges."""
    from judgelake.curation.tournament import play
    from judgelake.runner.progress import raise_failures, records_of

    found = Workspace.locate(workspace)
    selection = Selection(names_of(dataset), names_of(task), samples, limit)
    tallies = play(found, judges_of(found, judges), selection, style, n, seed, run_options(executor, max_cost))
    raise_failures(tallies)
    return records_of(tallies)


@as_flags
def export(
    format: Annotated[str, Flag(None, "what to write", choices=tuple(EXPORTS), name="format")],
    path: Annotated[
        str | os.PathLike[str], Flag("PATH", "a new folder for mmrb2; else a .jsonl or .parquet file", name="path")
    ],
    workspace: Where = None,
    dataset: Dataset = None,
    *,
    judge: Annotated[str | None, Flag("NAME", "whose verdicts or scores; for dpo, it stands in for the labels")] = None,
    scorer: Annotated[str | None, Flag("NAME", "for sift: the pointwise judge")] = None,
    n: Annotated[
        int | None, Flag("N", "for sift and grpo: as given to the tournament", flags.positive, name="-n")
    ] = None,
    unlabelled: Annotated[bool, switch("for mmrb2: also pairs without a label")] = False,
    min_score: Annotated[float | None, Flag("X", "for responses: those scoring X or more", flags.number)] = None,
    best: Annotated[bool, switch("for responses: only the best of each prompt")] = False,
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
