"""The one answer behind the front page, the report, the end of a run and `judgelake answer`."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from judgelake.advice import costs, criteria, generators, grounds, next_steps, unlabelled, verdict, watching, weaknesses
from judgelake.advice.case import USUAL_MARGIN, Case, case_of, graded_case, names
from judgelake.advice.checkpoints import Checkpoints
from judgelake.warehouse.marts import Marts
from judgelake.wording.tables import Table, printable

LEAD, FAILED = "How sure", "Checks that failed"
CHANGED = "Judges that have changed"
FOOLED, CRITERIA, GENERATORS = "A judge is being fooled", "Criteria", "Generators"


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

    def to_dict(self) -> dict[str, Any]:
        """As `judgelake answer --output json` prints it."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        sections = {title: list(lines) for title, lines in self.sections.items()}
        tables = {
            title: {"header": list(t.header), "rows": list(map(list, t.rows))} for title, t in self.tables.items()
        }
        return {
            **values,
            "tied": list(self.tied),
            "warnings": list(self.warnings),
            "sections": sections,
            "tables": tables,
        }

    def __str__(self) -> str:
        paragraphs = [printable(self.headline)]
        for title, lines in self.sections.items():
            paragraphs.append("\n".join([printable(title), *map(_bullet, lines)]))
            paragraphs += [str(self.tables[title])] if title in self.tables else []
        return "\n\n".join(paragraphs)


def _bullet(line: str) -> str:
    """A line with a command in it is left whole, so that the command can be copied."""
    return (
        f"- {printable(line)}"
        if "`" in line
        else textwrap.fill(
            printable(line),
            116,
            initial_indent="- ",
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    )


def answer_for(
    marts: Marts,
    scope: str | None = None,
    basis: str | None = None,
    margin: float = USUAL_MARGIN,
    criterion: str | None = None,
) -> Answer:
    """`margin` is the accuracy, in points, that the reader would give up to pay less."""
    case, findings = case_of(marts, scope, basis, margin, criterion), marts.findings or ()
    checkpoints = Checkpoints(marts, criterion)
    tables = {
        GENERATORS: generators.table(checkpoints),
        CRITERIA: criteria.table(case) if case and criteria.has_several(case) else None,
    }
    sections = {
        LEAD: verdict.reasons(case) if case else unlabelled.disputed(marts),
        FAILED: [f"{f.summary} {'; '.join(f.rows[:3])}." for f in findings if f.severity == "failure"],
        FOOLED: generators.fooled(checkpoints),
        **dict(_about_the_judges(case) if case else unlabelled.about_the_judges(marts)),
        GENERATORS: generators.sentences(checkpoints),
        "What it rests on": grounds.sentences(case) if case else (),
        next_steps.TITLE: next_steps.sentences(case) if case else next_steps.before_any_result(marts),
    }
    return Answer(
        marts.dataset,
        verdict.headline(case) if case else unlabelled.headline(marts),
        warnings=tuple(finding.check for finding in findings),
        sections={title: said for title, lines in sections.items() if (said := tuple(lines)) or tables.get(title)},
        tables={title: table for title, table in tables.items() if table},
        **(_decided(case) if case else {}),
    )


def _about_the_judges(case: Case) -> Iterator[tuple[str, Iterable[str]]]:
    if criteria.has_several(case):
        yield CRITERIA, criteria.sentences(case) if case.pick else ()
    if pick := case.pick:
        yield "Too close to call", verdict.ties(case)
        yield "Cost", costs.sentences(case)
        yield f"Where {pick.judge} fails", weaknesses.sentences(case)
    yield (
        CHANGED,
        (line for judge in watching.changes(case.marts) for line in watching.drift_sentences(case.marts, judge)),
    )
    yield "The race", grounds.race(case)
    yield "Versions", grounds.versions(case)
    yield "Where the judges disagree", unlabelled.disputed(case.marts)
    if case.is_of_pairs and (graded := graded_case(case.marts)):
        yield "On single responses", [verdict.headline(graded), *verdict.reasons(graded)]
    yield "For comparison", grounds.yardsticks(case)


def _decided(case: Case) -> dict[str, Any]:
    pick, cheapest = (row and row.judge for row in (case.pick, case.cheapest))
    found = {"pick": pick, "tied": tuple(names(case.tied)), "cheapest": cheapest, "scope": case.scope}
    if case.is_of_pairs:
        decision = case.decision
        found |= {"basis": decision.basis, "chance": float(decision.chance), "pairs": int(decision.pairs)}
    return {**found, "criterion": case.where.get("criterion")}
