"""One search for a better prompt, from choosing its data to saving its winner."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from judgelake.content import Content
from judgelake.errors import InputError
from judgelake.judges import scoring
from judgelake.judges.judge import Judge, display_of
from judgelake.lake import saved_settings
from judgelake.lake.current import Connection
from judgelake.runner import judging
from judgelake.runner.estimate import Estimate, estimate
from judgelake.runner.labelled import Labelled, items_for, labelled_pairs, of_row
from judgelake.runner.request import requests_of
from judgelake.runner.runner import RunOptions, open_runner
from judgelake.runner.selection import Selection
from judgelake.runner.stored_items import StoredItems, selected
from judgelake.stats.gaps import FEW_PROMPTS, Gap
from judgelake.system.hashing import digest
from judgelake.tuning import instructions, search
from judgelake.tuning.instructions import Prompt
from judgelake.tuning.search import BATCH, Split
from judgelake.tuning.trials import MOST_MISTAKES, PaidTrials
from judgelake.warehouse.marts import Marts
from judgelake.wording.figures import dollars, is_known
from judgelake.workspace import Workspace

# Followed by a dataset's name: the winners that have met its held-out prompts.
_SEARCHES = "searches."
_GRADES = """
    select response_id as id, if(human_passes, 'pass', 'fail') as label, cluster_id as prompt, task, is_held_out, cut
    from fct_grades join (select dataset, prompt_id, is_held_out from fct_prompts) using (dataset, prompt_id)
    where dataset = $dataset and judge = $judge and is_labelled and (criterion = $criterion or $is_only)
    qualify rank() over (order by criterion != $criterion, criterion != 'overall') = 1 order by response_id"""


@dataclass(frozen=True)
class Wish:
    judge: Judge
    editor: Judge
    selection: Selection
    criterion: str | None
    edits: int


@dataclass(frozen=True)
class Outcome:
    """`gap` is on the held-out prompts, and None if no edit won the search. `better` is the judge that was saved."""

    prompt: Prompt
    edits: int
    unusable_edits: int
    spent: float
    searches: int
    gap: Gap | None = None
    better: Judge | None = None


@dataclass(frozen=True)
class _Ground:
    con: Connection
    stored: StoredItems
    prompt: Prompt
    split: Split
    cut: float


def estimates(workspace: Workspace, marts: Marts, wish: Wish) -> list[Estimate]:
    """The most that the search could need, were every edit good enough to be tried on all the choosing prompts."""
    with _ground(workspace, marts, wish) as ground:
        return _estimates(ground, wish, wish.edits)


def improve(workspace: Workspace, marts: Marts, wish: Wish, options: RunOptions, budget: float) -> Outcome:
    judges = list({each.name: each for each in (wish.judge, wish.editor)}.values())
    with open_runner(workspace, judges, "improve", options) as runner, _ground(workspace, marts, wish) as ground:
        for judge in judges:
            runner.check(judge)
        _check_budget(ground, wish, budget)
        runner.register(ground.con, judges, ())
        prompt, split = ground.prompt, ground.split
        trials = PaidTrials(runner, ground.stored, prompt, wish.editor, split, ground.cut, budget)
        with runner.in_rounds(f"Improving {wish.judge.name}", wish.edits, "edit") as advance:
            winner = search.best_instructions(trials, prompt.instructions, split, wish.edits, advance)
            trials.begin_the_final_test()
            tested = () if winner == prompt.instructions else (winner, prompt.instructions)
            credits = [trials.credits(each, split.held_out) for each in tested]
        edited = prompt.with_instructions(winner)
        searches = _count(workspace, marts.dataset, digest(wish.judge.version, edited.version) if tested else None)
        outcome = Outcome(prompt, trials.edits, trials.unusable_edits, trials.spent, searches)
        if not tested:
            return outcome
        gap = search.gap_of(split.held_out, *credits)
        if not search.is_better(gap):
            return replace(outcome, gap=gap)
        better = replace(edited, name=_free_name(workspace, ground.con, edited))
        judging.read_saved(runner, [wish.judge, better], replace(wish.selection, tasks=()))
        return replace(outcome, gap=gap, better=better)


@contextmanager
def _ground(workspace: Workspace, marts: Marts, wish: Wish) -> Iterator[_Ground]:
    judge, criterion = wish.judge, instructions.criterion_of(wish.judge, wish.criterion)
    if not marts.has_held_out:
        raise InputError(
            f'"{marts.dataset}" has no held-out prompts, and without them no gain can be shown. Ingest its file again '
            "with `--held-out 30%`, which costs nothing."
        )
    with selected(workspace.lake, wish.selection) as stored:
        con = stored.con
        if judge.rubric.mode == "pairwise":
            items, cut = labelled_pairs(marts, stored, [judge]), 0.5
        else:
            items, cut = _labelled_responses(marts, stored, judge, criterion)
        items = [item for item in items if criterion in judge.questions(item.task)]
        split = Split.of(items)
        choosing_prompts = {item.prompt for item in split.choosing}
        held_out_prompts = {item.prompt for item in split.held_out}
        sizes = [len(choosing_prompts), len(held_out_prompts)]
        if min(sizes) < FEW_PROMPTS:
            raise InputError(
                f"a search needs labels on {2 * FEW_PROMPTS} working prompts and {FEW_PROMPTS} held-out ones, and far "
                f'more to show a gain. "{marts.dataset}" has {len({item.prompt for item in items})} in all for this '
                f"judge, of which {sizes[1]} are held out."
            )
        prompt = instructions.prompt_of(judge, criterion, sorted({item.task for item in items}))
        asked = items_for(stored, judge, items[0])
        judging.check_items(con, prompt.on_trial(prompt.instructions), asked)
        for task in {item.subject.task for item in asked}:
            scoring.check(prompt.on_trial(prompt.instructions), task)
        yield _Ground(con, stored, prompt, split, cut)


def _labelled_responses(
    marts: Marts, stored: StoredItems, judge: Judge, criterion: str
) -> tuple[list[Labelled], float]:
    """With the least score that passes. It is the original's, which favours the original."""
    named = next(iter(judge.rubric.criteria[criterion].outputs), criterion)
    rows = marts.sql(_GRADES, judge=judge.name, criterion=named, is_only=len(judge.rubric.criteria) == 1)
    if rows.empty or not rows["id"].is_unique:
        run = marts.command("judge", "--judge", judge.name)
        raise InputError(
            f'"{judge.name}" has graded no response that has a label for "{named}". Label some, and run {run}.'
        )
    chosen_ones = stored.numbers("pointwise")
    items = [of_row(row, row.id) for row in rows.itertuples() if row.id in chosen_ones]
    return items, float(rows["cut"][0]) if is_known(rows["cut"][0]) else 0.5


def _estimates(ground: _Ground, wish: Wish, edits: int) -> list[Estimate]:
    split, judge = ground.split, ground.prompt.on_trial(ground.prompt.instructions)
    sample = [item for each in split.choosing for item in items_for(ground.stored, judge, each)]
    planned = [requests_of(judge, item) for item in sample]
    calls = len(planned[0]) * ((1 + edits) * len(split.choosing) + 2 * BATCH * edits + 2 * len(split.held_out))
    shown = (
        part
        for item in sample[:MOST_MISTAKES]
        for own in (item.subject.prompt, *item.subject.responses)
        for part in own
    )
    displays = (request.ask.display for request in itertools.chain(*planned) if request.ask.display)
    return [
        estimate(ground.con, wish.judge, calls, calls, displays),
        estimate(ground.con, wish.editor, edits, edits, [display_of("generate", Content(shown))]),
    ]


def _check_budget(ground: _Ground, wish: Wish, budget: float) -> None:
    if (least := sum(each.cost or 0 for each in _estimates(ground, wish, 1))) > budget:
        raise InputError(
            f"one edit and its test need about {dollars(least)}, and --max-cost is {dollars(budget)}. "
            "Raise it; --dry-run shows what the whole search could cost."
        )


def _count(workspace: Workspace, dataset: str, search_id: str | None) -> int:
    """The same search run again is no new look at the held-out prompts."""
    known = saved_settings.load(workspace.lake).get(_SEARCHES + dataset, [])
    if search_id and search_id not in known:
        saved_settings.save(workspace.lake, {_SEARCHES + dataset: (known := [*known, search_id])})
    return len(known)


def _free_name(workspace: Workspace, con: Connection, judge: Judge) -> str:
    versions = dict(con.execute("select judge, judge_version from lake.latest_judges").fetchall())
    name, number = f"{judge.name}-improved", 1
    while versions.get(name) != judge.version and (name in versions or name in workspace.settings.judges):
        number += 1
        name = f"{judge.name}-improved-{number}"
    return name
