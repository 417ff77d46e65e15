"""The one answer behind the front page, the report, the end of a run and `judgelake answer`."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from judgelake.advice.checkpoints import Checkpoints
from judgelake.advice.decisions.choice import USUAL_MARGIN, Choice
from judgelake.advice.decisions.dataset import Dataset
from judgelake.advice.evidence.dataset import read_dataset
from judgelake.advice.evidence.details import read_disputed_leads, read_unlabelled
from judgelake.advice.evidence.generators import Focus
from judgelake.advice.evidence.judges import graded_where, where_of
from judgelake.advice.evidence.watching import read_changed, read_probes
from judgelake.advice.judges import Judges
from judgelake.advice.sentences import choice as choosing
from judgelake.advice.sentences import generators, grounds, next_steps, unlabelled, watching, weaknesses
from judgelake.warehouse.marts import Marts
from judgelake.wording.tables import Table, printable

LEAD, FAILED = "How sure", "Checks that failed"
CHANGED, GROUNDS, NEXT = "Judges that have changed", "What it rests on", "What to do next"
FOOLED, CRITERIA, GENERATORS = "A judge is being fooled", "Criteria", "Generators"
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
    if where is None:
        headline, about_judges = _without_labels(marts, dataset)
        decided = {}
    else:
        judges = Judges(marts, where, margin, checkpoints.fooled)
        headline, about_judges = choosing.headline(judges.choice), _about_the_ranking(judges, dataset)
        decided = _decided(judges.choice)
        if judges.ranking.has_several_criteria:
            tables[CRITERIA] = choosing.criteria_table(judges.ranking)
    closing = {title: about_judges.pop(title, ()) for title in (GROUNDS, NEXT)}
    sections = {
        LEAD: about_judges.pop(LEAD),
        FAILED: [f"{each.summary} {'; '.join(each.rows[:3])}." for each in findings if each.severity == "failure"],
        FOOLED: checkpoints.alarms(),
        **about_judges,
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
        **decided,
    )


def _about_the_ranking(judges: Judges, dataset: Dataset) -> Sections:
    marts, choice, ranking, details = judges.marts, judges.choice, judges.ranking, judges.details
    sections: Sections = {LEAD: choosing.reasons(choice), CRITERIA: ()}
    if pick := choice.pick:
        probes = watching.of_probes(pick.judge, read_probes(marts), dataset)
        sections[CRITERIA] = choosing.by_criterion(choice, pick) if ranking.has_several_criteria else ()
        sections["Too close to call"] = choosing.ties(ranking, pick)
        sections["Cost"] = judges.costs()
        sections[f"Where {pick.judge} fails"] = [*weaknesses.sentences(ranking, pick, details, dataset), *probes]
    changed = [watching.of_change(judge, day, dataset) for judge, day in ranking.changed.items()]
    sections[CHANGED] = [*changed, *grounds.before_and_after(choice)]
    sections["The race"] = grounds.race(details)
    sections["Versions"] = grounds.versions(choice, details, dataset)
    sections["Where the judges disagree"] = unlabelled.disputed(read_disputed_leads(marts))
    if ranking.pairs and (graded := graded_where(marts)):
        graders = Judges(marts, graded, fooled=judges.fooled).choice
        sections["On single responses"] = [choosing.headline(graders), *choosing.reasons(graders)]
    sections["For comparison"] = grounds.yardsticks(ranking, details, dataset)
    sections[GROUNDS] = grounds.sentences(choice, details, dataset)
    sections[NEXT] = next_steps.sentences(choice, details, dataset, judges.ci_gates())
    return sections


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


def _decided(choice: Choice) -> dict[str, Any]:
    ranking = choice.ranking
    decided: dict[str, Any] = {
        "pick": choice.pick and choice.pick.judge,
        "tied": tuple(each.judge for each in ranking.tied),
        "cheapest": choice.cheapest and choice.cheapest.judge,
        "scope": ranking.scope,
        "criterion": ranking.criterion,
        "tasks": ranking.tasks,
        "tasks_left_out": ranking.left_out,
    }
    if pairs := ranking.pairs:
        decided |= {"basis": pairs.basis, "chance": pairs.chance, "pairs": pairs.pairs}
    return decided
