"""What a prompt shows besides the request and the responses: a reference, or metadata. A row may lack those."""

from collections.abc import Iterable

from judgelake.errors import InputError
from judgelake.judges import template
from judgelake.judges.judge import Judge
from judgelake.judges.rubric import Question, full_text
from judgelake.judges.template import Subject
from judgelake.wording.figures import listed


def used_by(judge: Judge) -> set[str]:
    """On any task, whether shown or only required."""
    questions = judge.rubric.questions
    required = template.extras_in(name for question in questions for name in question.requires)
    checklists = {f"metadata.{question.checklist}" for question in questions if question.checklist}
    return required.union(checklists, *map(_shown_by, questions))


def check(judge: Judge, subjects: Iterable[Subject], elsewhere: Iterable[str] = ()) -> None:
    """Refuse a prompt with a place that would read "(none)" in every call.

    `elsewhere` are the extras of rows that are not asked about now. It is read only if needed.
    """
    unseen, wanted = used_by(judge), set[str]()
    for subject in subjects if unseen else ():
        wanted |= _shown_for(judge, subject)
        if not (unseen := unseen - subject.extras):
            return
    lacking = wanted & unseen
    for name in elsewhere if lacking else ():
        if not (lacking := lacking - {name}):
            return
    if lacking:
        places = listed([f"{{{{{name}}}}}" for name in sorted(lacking)])
        raise InputError(
            f'judge "{judge.name}": its prompt shows {places}, which no row has. {_cure(min(lacking))}, or take it out '
            "of the prompt. No call was made."
        )


def _shown_by(question: Question) -> set[str]:
    return template.extras_in(template.placeholders(full_text(question))) if question.text is not None else set()


def _shown_for(judge: Judge, subject: Subject) -> set[str]:
    """A question that lacks what it requires is not asked, and so shows nothing."""
    questions = judge.questions(subject.task).values()
    asked = (each for each in questions if all(template.value_of(name, subject, {}) for name in each.requires))
    return set[str]().union(*map(_shown_by, asked))


def _cure(name: str) -> str:
    if name == "reference":
        return 'Give the rows a column "reference"'
    key = name.removeprefix("metadata.")
    return f'Give the rows a column "metadata" that holds {{"{key}": …}}, or ingest with --map metadata={key}'
