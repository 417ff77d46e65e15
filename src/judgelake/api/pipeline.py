"""Every stage, from data to an answer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from judgelake.api.arguments import Judges, Where, configs_of, judges_of, judging_terms, terms_of
from judgelake.api.stages import ingest, judged
from judgelake.api.values import as_flags
from judgelake.calls.selection import Selection
from judgelake.errors import JudgelakeError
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
    "The sums and the checkpoints' answers are made up, so their labels are true by construction. The judges named "
    "rule-… are small Python rules, and no models. Their prices are pretend: nothing is billed."
)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`notes` are the guesses made in reading the data. `failure` says which calls failed, if any did."""

    dataset: str
    answer: Answer
    leaderboard: pd.DataFrame
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    warehouse: Warehouse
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
    data: Any,
    judges: Judges = None,
    workspace: Where = None,
    dataset: str | None = None,
    *,
    samples: int | None = None,
    limit: int | None = None,
    max_cost: float | None = None,
    executor: str = "auto",
    race: bool = False,
    margin: float | None = None,
    batch: bool = False,
    no_wait: bool = False,
    **options: Any,
) -> Result:
    """Ingest, judge, build and check. `data` and `options` are as for `ingest`.

    `judges` is a list of names from the settings, or a dictionary from a name to settings or to a callable.
    """
    from judgelake.calls import roster
    from judgelake.calls.run import JudgesFailed

    found, terms = Workspace.locate(workspace), judging_terms(executor, max_cost, race, margin, batch, no_wait)
    # Files of imported verdicts need no judge.
    configs = configs_of(found, judges) if judges or found.settings.judges else {}
    with _builder(found) as builder:
        ingested = ingest(data, found, dataset, **options)
        say(str(ingested))
        if ingested.written:
            builder.start()
        tallies = {}
        if configs:
            selection = Selection([ingested.dataset], (), samples, limit)
            tallies = judged(found, roster.from_configs(found, configs), selection, terms)
        failed = JudgesFailed(tallies)
        if not failed.has_results:
            raise failed
        if failed.tallies:
            warn(f"Not every call was made or answered, for: {', '.join(failed.tallies)}.")
        return _conclude(found, builder, ingested, failed if failed.tallies else None)


def demo(workspace: Where = None, *, models: bool = True) -> Result:
    """Run every stage on made-up sums, with rules as judges. It never spends, whatever the settings hold.

    With `models`, two small real ones also judge some drawings, in the dataset `demo-pictures`.
    """
    from judgelake.calls import judging
    from judgelake.ingest import sums
    from judgelake.judges.kinds import demo_rules

    found, terms = Workspace.locate(workspace), terms_of("inline", None)
    with _builder(found) as builder:
        ingested = ingest(sums.write_sums(found.root / "sample"), found, "demo")
        say(f"{ingested}\n{_ABOUT_THE_DEMO}")
        on_pairs = {**demo_rules.ON_PAIRS, "longer": {"kind": "longer"}}
        for task, rules in {sums.PAIRS_TASK: on_pairs, sums.TRAINING_TASK: demo_rules.ON_RESPONSES}.items():
            judging.judge(found, judges_of(found, rules), Selection([ingested.dataset], [task]), terms)
        if models:
            _judge_pictures(found, DEMO_MODELS)
        return _conclude(found, builder, ingested)


def _judge_pictures(workspace: Workspace, models: Sequence[str]) -> None:
    from judgelake.calls import judging
    from judgelake.calls import run as runs
    from judgelake.ingest.sample import draw_sample
    from judgelake.judges.judge import Judge
    from judgelake.judges.kinds.baselines import RULES
    from judgelake.probing import probes
    from judgelake.settings import Settings

    judges = [Judge.of(name, Settings().judge(name), workspace.root) for name in (*RULES, *models)]
    try:
        judges[-1].config.check()
    except JudgelakeError as error:
        say(f"The models cannot be had: {error}\nGoing on without them.")
        return
    dataset = ingest(draw_sample(workspace.root / "sample"), workspace, DEMO_PICTURES).dataset
    with runs.started(workspace, judges, "demo", terms_of("auto", None)) as run:
        judging.fill(run, judges, Selection([dataset]))
        if probed := [judge for judge in judges if judge.name == models[0]]:
            probes.try_on(run, probed, probes.Choice(dataset, ["t2i"], only=["printed_card"]))
    failed = runs.JudgesFailed(run.tallies)
    if not failed.tallies.keys() <= failed.stopped & set(models):
        raise failed
    for name, tally in failed.tallies.items():
        say(f"The model {name} cannot be had: {tally.stopped}")
    if failed.tallies:
        say("Going on with any model that ran.")
    say(f"For the real models' results on drawings, run {command('answer', '--dataset', dataset)}.")


@contextmanager
def _builder(workspace: Workspace) -> Iterator[Builder]:
    from judgelake.warehouse import builds
    from judgelake.warehouse.build import prepared

    with prepared(workspace) as builder:
        if builds.current(workspace.warehouse) is None:
            builder.start()
        yield builder


def _conclude(
    workspace: Workspace, builder: Builder, ingested: Ingested, failure: JudgelakeError | None = None
) -> Result:
    from judgelake.advice.answer import answer_for
    from judgelake.expectations import checkpoint
    from judgelake.warehouse.freshness import fresh_build
    from judgelake.warehouse.marts import Marts

    workspace.save_settings()
    warehouse = fresh_build(workspace) or builder.build(meanwhile=checkpoint.load)
    if checkpoint.is_due(workspace, warehouse):
        checkpoint.run(workspace, warehouse)
    marts = Marts(warehouse, ingested.dataset)
    decision = marts.decision()
    leaderboard = marts.standings(*((decision.scope, decision.basis) if decision else ("all", "decisive")))
    findings = tuple(marts.findings or ())
    return Result(ingested.dataset, answer_for(marts), leaderboard, findings, ingested.notes, warehouse, failure)
