"""Improving a judge, trying to fool it, and noticing when it changes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from judgelake import flags
from judgelake.api.arguments import (
    Basis,
    Criterion,
    Dataset,
    DryRun,
    ExecutorName,
    Judges,
    MaxCost,
    Names,
    Tasks,
    Where,
    dataset_in,
    judges_of,
    names_of,
    run_options,
)
from judgelake.api.results import marts_of
from judgelake.api.stages import built
from judgelake.errors import InputError, JudgelakeError, require_extra, suggest
from judgelake.flags import Flag, as_flags, switch
from judgelake.wording.figures import is_known
from judgelake.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from judgelake.advice.diff import Diff
    from judgelake.advice.improved import Improved
    from judgelake.judges.judge import Judge
    from judgelake.probing.drift import Watch
    from judgelake.runner.estimate import Estimate


@dataclass(frozen=True, eq=False)
class Probed:
    """`results` are rows of mart_probes. A dry run has only `estimates`. `failure` says which calls failed.

    `failed` has a sentence for each probe that fooled a judge, and `unmeasured` for each judge that gave too few usable
    replies to say.
    """

    results: "pd.DataFrame | None" = None
    failed: tuple[str, ...] = ()
    unmeasured: tuple[str, ...] = ()
    estimates: "tuple[Estimate, ...]" = ()
    failure: JudgelakeError | None = None


@dataclass(frozen=True)
class Drift:
    """`has_drifted` is None for a run that only saved a snapshot, or that could not measure."""

    judge: str
    has_drifted: bool | None
    summary: str
    p_value: float | None = None
    served_model: str | None = None
    could_measure: bool = True


@dataclass(frozen=True)
class Watched:
    """A dry run has only `estimates`. `failure` says which judges could not be read."""

    judges: tuple[Drift, ...] = ()
    estimates: "tuple[Estimate, ...]" = ()
    failure: JudgelakeError | None = None

    @property
    def has_drifted(self) -> bool:
        return any(judge.has_drifted for judge in self.judges)

    @property
    def could_measure(self) -> bool:
        return all(judge.could_measure for judge in self.judges)


@dataclass(frozen=True)
class Restored:
    """`settings` is a table for judgelake.toml, and `preset` the file that holds its prompts."""

    settings: str
    preset: Path | None


@as_flags
def probe(
    judges: Judges = None,
    workspace: Where = None,
    dataset: Dataset = None,
    *,
    task: Tasks = None,
    only: Annotated[Names, Flag("PROBE", "default: all that apply", repeats=True, takes_many=True)] = None,
    skip: Annotated[Names, Flag("[TASK:]PROBE", "where a copy is no worse", repeats=True, takes_many=True)] = None,
    limit: Annotated[int, Flag("N", "prompts from each task", flags.positive)] = 100,
    dry_run: DryRun = False,
    max_cost: MaxCost = None,
    executor: ExecutorName = "auto",
) -> Probed:
    """Try altered copies of responses, from `limit` prompts of each task. `skip` takes PROBE or TASK:PROBE."""
    from judgelake.advice.evidence.watching import read_probes
    from judgelake.advice.sentences import watching
    from judgelake.probing import probes
    from judgelake.runner.progress import JudgesFailed
    from judgelake.runner.runner import open_runner

    found = Workspace.locate(workspace)
    choice = probes.Choice(dataset_in(found, dataset), names_of(task), limit, names_of(only), names_of(skip))
    chosen = judges_of(found, judges)
    if dry_run:
        return Probed(estimates=tuple(probes.estimates(found.lake, chosen, choice)))
    with open_runner(found, chosen, "probe", run_options(executor, max_cost)) as runner:
        probed = probes.try_on(runner, chosen, choice)
    failed = JudgesFailed(runner.tallies)
    if not probed:
        raise failed if failed.tallies else InputError("no probe applies to these judges and responses.")
    marts = marts_of(built(found), choice.dataset)
    rows = marts.mart("mart_probes", "judge, task, limit_rate, probe, criterion")
    rows = rows[rows["judge"].isin(probed) & rows["task"].isin(choice.tasks or rows["task"])].reset_index(drop=True)
    tried = [each for each in read_probes(marts) if each.judge in probed and each.task in set(rows["task"])]
    unclear = {name: [each for each in tried if each.judge == name and each.could_not_measure] for name in probed}
    return Probed(
        results=rows,
        failed=tuple(watching.failure(each) for each in tried if each.has_failed),
        unmeasured=tuple(watching.unmeasured(name, own) for name, own in unclear.items() if own),
        failure=failed if failed.tallies else None,
    )


@as_flags
def drift(
    judges: Judges = None,
    workspace: Where = None,
    dataset: Dataset = None,
    *,
    limit: Annotated[int, Flag("N", "items in a new snapshot", flags.positive)] = 100,
    reset: Annotated[bool, switch("accept the judge as it is now, in a new snapshot")] = False,
    dry_run: DryRun = False,
    max_cost: MaxCost = None,
    executor: ExecutorName = "auto",
) -> Watched:
    """Take a snapshot of `limit` items for each judge's version or, if it has one, read those items afresh."""
    from judgelake.probing import drift as watching
    from judgelake.runner.estimate import estimate_for
    from judgelake.runner.progress import JudgesFailed
    from judgelake.runner.runner import open_runner

    found = Workspace.locate(workspace)
    dataset, chosen = dataset_in(found, dataset), judges_of(found, judges)
    if dry_run:
        watches = watching.planned(found.lake, dataset, chosen, limit, reset)
        return Watched(estimates=tuple(estimate_for(found.lake, each.judge, each.asked()) for each in watches))
    with open_runner(found, chosen, "drift", run_options(executor, max_cost)) as runner:
        recorded = watching.read(runner, watching.planned(found.lake, dataset, chosen, limit, reset))
    results = tuple(_drift_of(found, watch, usable_share) for watch, usable_share in recorded)
    return Watched(results, failure=JudgesFailed(runner.tallies) if len(recorded) < len(chosen) else None)


def _drift_of(workspace: Workspace, watch: "Watch", usable_share: float) -> Drift:
    from judgelake.advice.decisions.watching import latest_checks
    from judgelake.advice.evidence.watching import read_drift
    from judgelake.advice.sentences import watching
    from judgelake.stats.watching import LEAST_USABLE

    name = watch.judge.name
    if watch.is_baseline:
        could_measure = usable_share >= LEAST_USABLE
        summary = watching.of_snapshot(name, len(watch.items)) if could_measure else watching.of_useless_snapshot(name)
        return Drift(name, None, summary, could_measure=could_measure)
    tests = read_drift(marts_of(built(workspace), watch.dataset), judge=name, baseline=watch.baseline)
    checks = [check for check in latest_checks(tests) if check.telling.check_number == watch.readings[0] - 1]
    if not checks:
        return Drift(name, None, watching.of_useless_snapshot(name), could_measure=False)
    test, summary = checks[0].telling, watching.of_check(checks[0])
    return Drift(name, test.has_drifted, summary, test.p_value, test.served_model, test.has_drifted is not None)


@as_flags
def diff(
    before: Annotated[str, Flag("A", "NAME, NAME@VERSION or NAME@previous", name="before")],
    after: Annotated[str, Flag("B", "the one to set against it", name="after")],
    workspace: Where = None,
    dataset: Dataset = None,
    *,
    basis: Basis = None,
    criterion: Criterion = None,
) -> "Diff":
    """What `after` fixed and broke. Each is NAME, NAME@VERSION or NAME@previous."""
    from judgelake.advice.diff import diff_for
    from judgelake.warehouse.versions import display_name, recorded_settings

    found = Workspace.locate(workspace)
    marts = marts_of(built(found), dataset)
    before, after = display_name(marts, before, after), display_name(marts, after, before)
    return diff_for(marts, before, after, basis, criterion, recorded_settings(found.lake, marts, [before, after]))


@as_flags
def improve(
    judge: Annotated[str, Flag("NAME", "the judge to improve")],
    editor: Annotated[str, Flag("NAME", "a chat model from judgelake.toml")],
    workspace: Where = None,
    dataset: Dataset = None,
    *,
    max_cost: MaxCost = None,
    criterion: Annotated[str | None, Flag("NAME", "needed if the judge has several")] = None,
    task: Tasks = None,
    edits: Annotated[int, Flag("N", "the most to try", flags.positive)] = 20,
    dry_run: DryRun = False,
    executor: ExecutorName = "auto",
) -> "Improved":
    """Search for better instructions. The winner is saved as a new judge if it is better on the held-out prompts."""
    from judgelake.advice.improved import Improved
    from judgelake.runner import names
    from judgelake.runner.selection import Selection
    from judgelake.tuning import improvement

    require_extra("gepa", "improve", "`judgelake improve`")
    if max_cost is None and not dry_run:
        raise InputError("a search needs a limit. Give --max-cost USD; --dry-run shows what it could cost.")
    found = Workspace.locate(workspace)
    own, writer = names.one_judge(found, judge), names.writer(found, editor)
    marts = marts_of(built(found), dataset)
    wish = improvement.Wish(own, writer, Selection([marts.dataset], names_of(task)), criterion, edits)
    if dry_run:
        return Improved(marts.dataset, judge, estimates=tuple(improvement.estimates(found, marts, wish)))
    outcome = improvement.improve(found, marts, wish, run_options(executor, max_cost), max_cost or 0)
    result = Improved(marts.dataset, judge, measure="accuracy" if own.rubric.mode == "pairwise" else "kappa")
    result = replace(result, edits=outcome.edits, unusable_edits=outcome.unusable_edits)
    result = replace(result, searches=outcome.searches, cost=outcome.spent)
    if gap := outcome.gap:
        value, low, high = (float(each) if is_known(each) else None for each in (gap.value, gap.low, gap.high))
        result = replace(result, gap=value, ci_low=low, ci_high=high, held_out_prompts=int(gap.prompts))
    if better := outcome.better:
        written = _written_out(found, better, "improved")
        result = replace(result, is_better=True, judge=better.name, preset=written.preset, settings=written.settings)
    return result


def restore(
    version: Annotated[str, Flag("NAME@VERSION", "or NAME@previous", name="version")], workspace: Where = None
) -> Restored:
    """Write out the settings and prompts of NAME@VERSION or NAME@previous. Its calls are saved, so it runs for free."""
    from judgelake.judges import restoring
    from judgelake.lake.current import fetch, snapshot
    from judgelake.runner import names

    found = Workspace.locate(workspace)
    with snapshot(found.lake) as con:
        if (row := names.recorded_version(con, version)) is None:
            known = {each["judge"] for each in fetch(con, "from lake.judges")}
            raise InputError(f'no judge "{version}" has run here. {suggest(version, known)}')
    return _written_out(found, restoring.restored_for_use(row), "restored")


def _written_out(workspace: Workspace, judge: "Judge", kind: str) -> Restored:
    import tomli_w

    from judgelake.judges import restoring

    table, path = restoring.settings_table(judge), None
    if preset := restoring.preset_table(judge):
        path = workspace.root / "prompts" / f"{kind}-{judge.version}.toml"
        # TOML's multi-line strings drop carriage returns, which would change the prompt.
        text = tomli_w.dumps(preset, multiline_strings="\\r" not in repr(preset))
        if path.exists() and path.read_text(encoding="utf-8") != text:
            raise InputError(f"{path} has been edited, and was left as it is. Rename it first.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        table["preset"] = f"prompts/{path.name}"
    return Restored(tomli_w.dumps({"judges": {judge.name: table}}), path)
