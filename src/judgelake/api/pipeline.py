"""Every stage, from data to an answer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from judgelake.api.arguments import (
    Batch,
    Data,
    ExecutorName,
    Judges,
    Limit,
    MaxCost,
    NoWait,
    Race,
    RaceMargin,
    Samples,
    Where,
    judges_of,
    judging_options,
    names_and_settings,
    run_options,
)
from judgelake.api.stages import ingest, judged
from judgelake.errors import JudgelakeError
from judgelake.flags import as_flags, switch
from judgelake.ingest.options import Options
from judgelake.runner.selection import Selection
from judgelake.wording.commands import command
from judgelake.wording.notes import say, warn
from judgelake.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from judgelake.advice.answer import Answer
    from judgelake.ingest.load import Ingested
    from judgelake.warehouse.build import Builder
    from judgelake.warehouse.findings import Finding
    from judgelake.warehouse.reader import Warehouse

DEMO_MODELS, DEMO_PICTURES = ("siglip", "smolvlm"), "demo-pictures"
_ABOUT_THE_DEMO = (
    "A toy policy learnt to draw cards, with rule-likes-colour as its reward. Nobody rated the pictures: their labels "
    "come from how they were made. The judges named rule-… are small Python rules, and no models. Their prices are "
    "pretend, and nothing is billed."
)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`notes` are the guesses made in reading the data. `failure` says which calls failed, if any did."""

    dataset: str
    answer: "Answer"
    leaderboard: "pd.DataFrame"
    findings: "tuple[Finding, ...]"
    notes: tuple[str, ...]
    warehouse: "Warehouse"
    failure: JudgelakeError | None = None

    def __repr__(self) -> str:
        return "\n".join([*self._remarks(), str(self.answer)])

    def _repr_html_(self) -> str:
        from judgelake.dashboards.notebook import result_html

        return result_html(self.answer, self.leaderboard, self._remarks())

    def _remarks(self) -> list[str]:
        return [*self.notes, *([str(self.failure)] if self.failure else [])]


@as_flags
def evaluate(
    data: Data,
    judges: Judges = None,
    workspace: Where = None,
    dataset: str | None = None,
    *,
    samples: Samples = None,
    limit: Limit = None,
    max_cost: MaxCost = None,
    executor: ExecutorName = "auto",
    race: Race = False,
    margin: RaceMargin = None,
    batch: Batch = False,
    no_wait: NoWait = False,
    **options: Annotated[Any, Options],
) -> Result:
    """Ingest, judge, build and check. `data` and `options` are as for `ingest`.

    `judges` is a list of names from the settings, or a dictionary from a name to settings or to a callable.
    """
    found = Workspace.locate(workspace)
    with _builder(found) as builder:
        # dbt is loading by now, beside these imports.
        from judgelake.runner import names
        from judgelake.runner.progress import JudgesFailed

        running = judging_options(executor, max_cost, race, margin, batch, no_wait)
        # Files of imported verdicts need no judge.
        wanted, settings = names_and_settings(found, judges) if judges or found.settings.judges else ([], {})
        # A mistyped name is refused before anything is read.
        undefined = [name for name in wanted if name not in {*settings, *found.settings.judges}]
        names.judges_to_run(found, undefined, settings)
        ingested = ingest(data, found, dataset, **options)
        say(str(ingested))
        if ingested.written:
            builder.start()
        tallies = {}
        if wanted and ingested.is_log and not judges:
            say("A trainer's log is judged only by the judges that --judge names.")
        elif wanted:
            selection = Selection([ingested.dataset], (), samples, limit)
            tallies = judged(found, names.judges_to_run(found, wanted, settings), selection, running)
        failed = JudgesFailed(tallies)
        if not failed.has_results:
            raise failed
        if failed.tallies:
            warn(f"Not every call was made or answered, for: {', '.join(failed.tallies)}.")
        return _conclude(found, builder, ingested, failed if failed.tallies else None)


def demo(
    workspace: Where = None,
    *,
    models: Annotated[bool, switch("leave out the two real models, which are downloaded", name="--no-models")] = True,
) -> Result:
    """Train a toy policy against the wrong reward, and audit the run. It never spends, whatever the settings hold.

    The dataset `demo-sums` shows judges on pairs of texts. With `models`, two small real ones also judge some
    drawings, in the dataset `demo-pictures`.
    """
    from judgelake.ingest import sums, toy_run
    from judgelake.judges.kinds import demo_rules
    from judgelake.runner import judging

    found, running = Workspace.locate(workspace), run_options("inline", None)
    with _builder(found) as builder:
        say(_ABOUT_THE_DEMO)
        as_a_log = {"format": "rollouts", "scale": "1-5", "label_origin": "construction"}
        ingested = ingest(toy_run.train(found.root / "sample"), found, "demo", **as_a_log)
        pairs = ingest(sums.write_sums(found.root / "sample"), found, "demo-sums")
        on_pairs = {**demo_rules.ON_PAIRS, "longer": {"kind": "longer"}}
        for dataset, rules in {ingested.dataset: demo_rules.ON_PICTURES, pairs.dataset: on_pairs}.items():
            judging.judge(found, judges_of(found, rules), Selection([dataset]), running)
        say(f"For judges on pairs of texts, run {command('answer', '--dataset', pairs.dataset)}.")
        if models:
            _judge_pictures(found, DEMO_MODELS)
        return _conclude(found, builder, ingested)


def _judge_pictures(workspace: Workspace, models: Sequence[str]) -> None:
    from judgelake.ingest.sample import draw_sample
    from judgelake.judges.judge import Judge
    from judgelake.judges.kinds.baselines import RULES
    from judgelake.probing import probes
    from judgelake.runner import judging
    from judgelake.runner.progress import JudgesFailed
    from judgelake.runner.runner import open_runner
    from judgelake.settings import Settings

    judges = [Judge.of(name, Settings().judge(name), workspace.root) for name in (*RULES, *models)]
    try:
        judges[-1].config.check()
    except JudgelakeError as error:
        say(f"The models cannot be had: {error}\nGoing on without them.")
        return
    dataset = ingest(draw_sample(workspace.root / "sample"), workspace, DEMO_PICTURES).dataset
    with open_runner(workspace, judges, "demo", run_options("auto", None)) as runner:
        judging.fill(runner, judges, Selection([dataset]))
        if probed := [judge for judge in judges if judge.name == models[0]]:
            probes.try_on(runner, probed, probes.Choice(dataset, ["t2i"], only=["printed_card"]))
    failed = JudgesFailed(runner.tallies)
    if not failed.tallies.keys() <= failed.stopped & set(models):
        raise failed
    for name, tally in failed.tallies.items():
        say(f"The model {name} cannot be had: {tally.stopped}")
    if failed.tallies:
        say("Going on with any model that ran.")
    say(f"For the real models' results on drawings, run {command('answer', '--dataset', dataset)}.")


@contextmanager
def _builder(workspace: Workspace) -> "Iterator[Builder]":
    from judgelake.warehouse import builds
    from judgelake.warehouse.build import prepared

    with prepared(workspace) as builder:
        if builds.current(workspace.warehouse) is None:
            builder.start()
        yield builder


def _load_what_follows() -> None:
    import judgelake.advice.answer  # noqa: F401
    from judgelake.expectations import checkpoint

    checkpoint.load()


def _conclude(
    workspace: Workspace, builder: "Builder", ingested: "Ingested", failure: JudgelakeError | None = None
) -> Result:
    from judgelake.warehouse.freshness import fresh_build

    workspace.save_settings()
    warehouse = fresh_build(workspace) or builder.build(meanwhile=_load_what_follows)

    from judgelake.advice.answer import answer_for
    from judgelake.expectations import checkpoint
    from judgelake.warehouse.marts import Marts

    if checkpoint.is_due(workspace, warehouse):
        checkpoint.run(workspace, warehouse)
    marts = Marts(warehouse, ingested.dataset)
    decision = marts.decision()
    leaderboard = marts.standings(*((decision.scope, decision.basis) if decision else ("all", "decisive")))
    findings = tuple(marts.findings or ())
    return Result(ingested.dataset, answer_for(marts), leaderboard, findings, ingested.notes, warehouse, failure)
