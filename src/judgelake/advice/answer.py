"""The one answer behind the front page, the report, the end of a run and `judgelake answer`."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from judgelake.advice.checkpoints import Checkpoints
from judgelake.advice.decisions.choice import USUAL_MARGIN
from judgelake.advice.decisions.dataset import Dataset
from judgelake.advice.evidence.dataset import read_dataset
from judgelake.advice.evidence.details import read_disputed_leads, read_unlabelled
from judgelake.advice.evidence.generators import Focus
from judgelake.advice.evidence.judges import graded_where, where_of
from judgelake.advice.evidence.runs import read_members, read_misses
from judgelake.advice.evidence.watching import read_changed, read_probes
from judgelake.advice.judges import Judges
from judgelake.advice.sentences import audit as auditing
from judgelake.advice.sentences import choice as choosing
from judgelake.advice.sentences import generators, grounds, next_steps, unlabelled, watching, weaknesses
from judgelake.advice.sentences import rewards as training
from judgelake.warehouse.marts import Marts
from judgelake.wording.tables import Table, printable

LEAD, FAILED = "How sure", "Checks that failed"
CHANGED, GROUNDS, NEXT = "Judges that have changed", "What it rests on", "What to do next"
FOOLED, CRITERIA, GENERATORS = "A judge is being fooled", "Criteria", "Generators"
COST, RUN, HABITS, PROBES = "Cost", "The run", "What the policy learnt", "Probes that fool it"
WITHIN, AS_GRADERS = "Ranking the responses to one prompt", "Passing or failing single responses"
_BULLETS = textwrap.TextWrapper(116, "- ", "  ", break_long_words=False, break_on_hyphens=False)
Sections = dict[str, Iterable[str]]


@dataclass(frozen=True)
class Answer:
    """`pick` is None when no judge is shown to work, or the data cannot support a ranking.

    `tied` holds the other judges that are not shown to be worse, and `cheapest` is among the pick and those.
    `warnings` names the checks that found something. In `sections`, text between backticks is code.
    """

    dataset: str
    headline: str
    pick: str | None = None
    tied: tuple[str, ...] = ()
    cheapest: str | None = None
    scope: str | None = None
    basis: str | None = None
    chance: float | None = None
    pairs: int = 0
    warnings: tuple[str, ...] = ()
    sections: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Each belongs under the section of the same title.
    tables: Mapping[str, Table] = field(default_factory=dict)
    # For single responses. None stands for all the criteria together.
    criterion: str | None = None
    # Those that the headline covers, and those with labels that it does not.
    tasks: tuple[str, ...] = ()
    tasks_left_out: tuple[str, ...] = ()
    # What the pick is by: `accuracy` on pairs, `kappa`, or `within_prompt`.
    measure: str | None = None
    # The judge that ranks best within prompts, and the checkpoint to keep.
    reward_pick: str | None = None
    keep: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """As `judgelake answer --output json` prints it."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        sections = {title: list(lines) for title, lines in self.sections.items()}
        tables = {
            title: {"header": list(t.header), "rows": list(map(list, t.rows))} for title, t in self.tables.items()
        }
        lists = {name: list(value) for name, value in values.items() if isinstance(value, tuple)}
        return {**values, **lists, "sections": sections, "tables": tables}

    def __str__(self) -> str:
        paragraphs = [printable(self.headline)]
        for title, lines in self.sections.items():
            paragraphs.append("\n".join([printable(title), *map(_bullet, lines)]))
            paragraphs += [str(self.tables[title])] if title in self.tables else []
        return "\n\n".join(paragraphs)


def _bullet(line: str) -> str:
    """A line with a command in it is left whole, so that the command can be copied."""
    if "`" in line:
        return f"- {printable(line)}"
    return _BULLETS.fill(printable(line))


def answer_for(
    marts: Marts,
    scope: str | None = None,
    basis: str | None = None,
    margin: float = USUAL_MARGIN,
    criterion: str | None = None,
) -> Answer:
    """`margin` is the accuracy, in points, that the reader would give up to pay less."""
    where, findings = where_of(marts, scope, basis, criterion), marts.findings or ()
    dataset, checkpoints = read_dataset(marts), Checkpoints(marts, Focus(criterion))
    tables = {GENERATORS: generators.table(checkpoints.generators)}
    audit, decided = checkpoints.audit, dict[str, Any]()
    if where is None:
        headline, about_judges = _without_labels(marts, dataset)
        if checkpoints.is_a_run and not audit.has_labels and dataset.judges:
            headline = auditing.before_any_label(checkpoints.habits)
            about_judges[NEXT] = [next_steps.label_the_rest(draw, dataset) for draw in dataset.random_draws]
    else:
        judges = Judges(marts, where, margin, audit.reservations)
        headline, about_judges = judges.headline(), _about_the_ranking(judges, dataset)
        decided = _decided(judges)
        if judges.ranking.has_several_criteria:
            tables[CRITERIA] = choosing.criteria_table(judges.ranking)
        if judges.rewards.has_enough_prompts:
            tables[WITHIN] = training.table(judges.rewards)
    if checkpoints.is_a_run:
        headline = " ".join([headline, *auditing.headline(audit, checkpoints.habits)])
        about_judges[NEXT] = [*auditing.next_steps(audit, dataset), *about_judges[NEXT]]
    closing = {title: about_judges.pop(title, ()) for title in (GROUNDS, NEXT)}
    sections = {
        LEAD: about_judges.pop(LEAD),
        COST: about_judges.pop(COST, ()),
        FAILED: [f"{each.summary} {'; '.join(each.rows[:3])}." for each in findings if each.severity == "failure"],
        FOOLED: checkpoints.alarms(),
        PROBES: about_judges.pop(PROBES, ()),
        RUN: checkpoints.findings(),
        HABITS: auditing.of_habits(checkpoints.habits),
        **about_judges,
        "Weighted sums": training.of_sums(read_members(marts)),
        GENERATORS: [
            *generators.of_contest(checkpoints.contest, checkpoints.generators),
            *checkpoints.remarks(dataset),
        ],
        **closing,
    }
    said = {title: tuple(lines) for title, lines in sections.items()}
    return Answer(
        marts.dataset,
        headline,
        warnings=tuple(finding.check for finding in findings),
        sections={title: lines for title, lines in said.items() if lines or tables.get(title)},
        tables={title: table for title, table in tables.items() if table},
        keep=audit.keep.window if audit.keep else None,
        **decided,
    )


def _about_the_ranking(judges: Judges, dataset: Dataset) -> Sections:
    marts, choice, ranking, details = judges.marts, judges.choice, judges.ranking, judges.details
    sections = _how_sure(judges)
    if pick := choice.pick:
        tried = [each for each in read_probes(marts) if each.judge == pick.judge]
        probes = list(watching.of_probes(pick.judge, tried, dataset))
        if any(each.has_failed and not each.is_outdated for each in tried):
            sections[PROBES], probes = probes, []
        sections[CRITERIA] = choosing.by_criterion(choice, pick) if ranking.has_several_criteria else ()
        sections[f"Where {pick.judge} fails"] = [*weaknesses.sentences(ranking, pick, details, dataset), *probes]
    if leader := None if ranking.pairs else ranking.leader:
        misses = read_misses(marts, leader.judge)
        sections[f"Questions that {leader.judge} gets wrong"] = training.of_misses(leader.judge, misses)
    changed = [watching.of_change(judge, day, dataset) for judge, day in ranking.changed.items()]
    sections[CHANGED] = [*changed, *grounds.before_and_after(choice)]
    sections["The race"] = grounds.race(details)
    sections["Versions"] = grounds.versions(choice, details, dataset)
    sections["Where the judges disagree"] = unlabelled.disputed(read_disputed_leads(marts))
    if ranking.pairs and (graded := graded_where(marts)):
        graders = Judges(marts, graded, audited=judges.audited)
        sections["On single responses"] = [graders.headline(), *_how_sure(graders)[LEAD]]
    sections["For comparison"] = grounds.yardsticks(ranking, details, dataset)
    sections[GROUNDS] = grounds.sentences(choice, details, dataset)
    sections[NEXT] = next_steps.sentences(choice, details, dataset, judges.ci_gates())
    if judges.rewards.makes_the_headline and judges.rewards.pick:
        sections[NEXT] = [training.next_step(judges.rewards.pick, dataset), *(sections[NEXT] if choice.pick else ())]
    return sections


def _how_sure(judges: Judges) -> Sections:
    """The measure that makes the headline goes first, with its pick's price."""
    choice, rewards = judges.choice, judges.rewards
    ties = list(choosing.ties(choice.ranking, choice.pick)) if choice.pick else []
    if not rewards.makes_the_headline:
        within = training.reasons(rewards) if rewards.has_enough_prompts else ()
        return {
            LEAD: choosing.reasons(choice),
            COST: judges.costs(),
            CRITERIA: (),
            "Too close to call": ties,
            WITHIN: within,
        }
    return {
        LEAD: training.reasons(rewards),
        COST: training.costs(rewards, rewards.pick) if rewards.pick else (),
        WITHIN: (),
        AS_GRADERS: [choosing.headline(choice), *choosing.reasons(choice), *ties],
        CRITERIA: (),
    }


def _without_labels(marts: Marts, dataset: Dataset) -> tuple[str, Sections]:
    leads, found = read_disputed_leads(marts), read_unlabelled(marts)
    probes, changed = read_probes(marts), read_changed(marts)
    sections: Sections = {LEAD: unlabelled.disputed(leads), "How the judges agree": unlabelled.agreement(found)}
    judges = list(dict.fromkeys([*dataset.judges, *sorted(probe.judge for probe in probes), *changed]))
    for judge in judges[: unlabelled.SHOWN]:
        sections[f"About {judge}"] = [
            *unlabelled.about(judge, found, dataset),
            *watching.of_probes(judge, probes, dataset),
        ]
    sections[CHANGED] = [watching.of_change(judge, day, dataset) for judge, day in changed.items()]
    sections[NEXT] = next_steps.before_any_result(dataset, found, probes, bool(leads))
    return unlabelled.headline(leads, dataset), sections


def _decided(judges: Judges) -> dict[str, Any]:
    ranking, rewards = judges.ranking, judges.rewards
    chosen = rewards if rewards.makes_the_headline else judges.choice
    tied = rewards.tied if rewards.makes_the_headline else ranking.tied
    graded = graded_where(judges.marts) if ranking.pairs else None
    reward = (Judges(judges.marts, graded, audited=judges.audited).rewards if graded else rewards).pick
    decided: dict[str, Any] = {
        "pick": chosen.pick and chosen.pick.judge,
        "tied": tuple(each.judge for each in tied),
        "cheapest": chosen.cheapest and chosen.cheapest.judge,
        "measure": "within_prompt" if rewards.makes_the_headline else ranking.measure.value,
        "reward_pick": reward and reward.judge,
        "scope": ranking.scope,
        "criterion": ranking.criterion,
        "tasks": ranking.tasks,
        "tasks_left_out": ranking.left_out,
    }
    if pairs := ranking.pairs:
        decided |= {"basis": pairs.basis, "chance": pairs.chance, "pairs": pairs.pairs}
    return decided
