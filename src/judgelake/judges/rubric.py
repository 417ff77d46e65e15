"""Rubrics: what a judge is asked, which inputs it sees, and how its reply is read. They are data."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from judgelake.errors import InputError, suggest
from judgelake.judges import template
from judgelake.replies import dimensions, scores
from judgelake.system.strict import Strict, validated
from judgelake.system.text_files import read_text

PROMPTS = Path(__file__).parent.parent / "prompts"
PROMPT_VERSION = 1
JudgingMode = Literal["pairwise", "pointwise", "listwise"]


class Question(Strict):
    """One call per subject and sample, or per step. docs/judges.md explains the fields."""

    mode: JudgingMode | None = None
    text: str | None = None
    prompt: str | None = None
    inputs: dict[str, str] | None = None
    closing: str = ""
    requires: list[str] = Field(default_factory=list)
    grammar: str = "auto"
    pattern: str | None = None
    scale: tuple[float, float] | None = None
    outputs: dict[str, str] = Field(default_factory=dict)
    checklist: str | None = None
    weight: float | None = None
    per_step: bool = False
    only_tasks: list[str] | None = None
    except_tasks: list[str] = Field(default_factory=list)
    tasks: dict[str, "Question"] = Field(default_factory=dict)

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        return checked_pattern(pattern)

    @model_validator(mode="after")
    def _is_readable(self) -> Self:
        if self.scale and self.scale[0] >= self.scale[1]:
            raise ValueError("scale must be [lowest, highest]")
        if self.grammar in ("labelled", "list") and not self.outputs:
            raise ValueError(f'the grammar "{self.grammar}" needs outputs')
        return self

    def asks(self, task: str) -> bool:
        return task not in self.except_tasks and (self.only_tasks is None or task in self.only_tasks)


class Rubric(Strict):
    mode: JudgingMode = "pairwise"
    images_first: bool = False
    # Judge settings that the rubric suggests, such as a served model's name.
    defaults: dict[str, Any] = Field(default_factory=dict)
    criteria: dict[str, Question] = Field(min_length=1)

    @property
    def questions(self) -> list[Question]:
        """Each criterion's, and each of its variants for a task."""
        return [each for question in self.criteria.values() for each in (question, *question.tasks.values())]

    @property
    def has_an_order(self) -> bool:
        """Whether what is shown or read depends on the order of a table's keys."""
        lists = (question.outputs for question in self.questions if question.grammar == "list")
        return any(len(table or ()) > 1 for table in (*lists, *(question.inputs for question in self.questions)))


def checked_pattern(pattern: str | None) -> str | None:
    try:
        re.compile(pattern or "")
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return pattern


def preset_names(version: int = PROMPT_VERSION) -> list[str]:
    return sorted(path.stem for folder in (PROMPTS, PROMPTS / f"v{version}") for path in folder.glob("*.toml"))


def rubric_file(name: str, folder: Path, version: int = PROMPT_VERSION) -> Path:
    """A built-in preset by name, or the user's own .toml file."""
    if name.endswith(".toml"):
        return folder / Path(name).expanduser()
    if version > PROMPT_VERSION:
        raise InputError(f"this lake uses version {version} of the built-in prompts. Upgrade judgelake.")
    if name not in preset_names():
        raise InputError(f'there is no preset "{name}". {suggest(name, preset_names())}')
    # A released version's folder never changes, so a preset that came later stands beside the folders.
    candidates = [PROMPTS / f"v{number}" / f"{name}.toml" for number in range(version, PROMPT_VERSION + 1)]
    return next(path for path in (*candidates, PROMPTS / f"{name}.toml") if path.exists())


def load_rubric(path: Path) -> Rubric:
    try:
        return validated(Rubric, tomllib.loads(read_text(path)), path)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None


def resolve(question: Question, mode: JudgingMode, folder: Path, where: str) -> Question:
    """The question with its prompt file read, and with each task's variant standing complete."""
    base = _with_text(question.model_copy(update={"mode": question.mode or mode, "tasks": {}}), folder, where)
    variants = {}
    for task, variant in question.tasks.items():
        changes = {name: getattr(variant, name) for name in variant.model_fields_set}
        variants[task] = _with_text(base.model_copy(update=changes), folder, where)
    return base.model_copy(update={"tasks": variants})


def replace_prompts(question: Question, name: str, files: Mapping[str, Path], where: str) -> Question:
    """Put the user's files in place of the prompts. They are keyed by task, criterion or `*`."""

    def replaced(original: Question, path: Path | None) -> Question:
        if path is None:
            return original
        return _with_text(original.model_copy(update={"prompt": str(path), "closing": ""}), Path(), where)

    shared = files.get(name) or files.get("*")
    base = replaced(question.model_copy(update={"tasks": {}}), shared)
    variants = {
        task: replaced(question.tasks.get(task, base), files.get(task) or shared)
        for task in {*question.tasks, *files} - {name, "*"}
    }
    return base.model_copy(update={"tasks": variants})


def with_criterion(question: Question, criterion: str | None) -> Question:
    has_place = "{{criterion}}" in (question.text or "")
    if has_place and not criterion:
        raise InputError('this preset needs "criterion", the text of what a response must do to pass. Add it.')
    if criterion and not has_place:
        raise InputError('"criterion" is for the preset "pass-fail". Remove one of the two.')
    text = question.text and question.text.replace("{{criterion}}", (criterion or "").strip())
    return question.model_copy(update={"text": text})


def allowing_ties(question: Question) -> Question:
    if question.mode != "pairwise" or question.grammar != "auto":
        raise InputError('"allow_ties" needs a pairwise prompt that asks for A or B. Remove it.')
    changes = {
        "text": (question.text or "").replace("<A or B", "<A, B or tie"),
        "closing": "\n\n".join(filter(None, (question.closing, read_text(PROMPTS / "allow-ties.txt").strip()))),
        "tasks": {task: allowing_ties(variant) for task, variant in question.tasks.items()},
    }
    return question.model_copy(update=changes)


def _with_text(question: Question, folder: Path, where: str) -> Question:
    text = read_text(folder / question.prompt) if question.prompt else question.text
    where = question.prompt or where
    if not (text or "").strip() and question.inputs is None:
        raise InputError(f'{where} has no instructions. Give it "text", or a "prompt" file that is not empty.')
    grammars = scores.GRAMMARS if question.mode == "pointwise" else dimensions.GRAMMARS
    if question.grammar not in grammars:
        raise InputError(f'{where}: unknown grammar "{question.grammar}". {suggest(question.grammar, grammars)}')
    ready = question.model_copy(update={"text": (text or "").strip(), "prompt": None})
    template.check(full_text(ready), ready.mode or "pairwise", where)
    return ready


def full_text(question: Question) -> str:
    """The template of the whole message. Instructions that place no input get the inputs after them."""
    text = question.text or ""
    if not template.placeholders(text):
        inputs = template.default_inputs(question.mode or "pairwise", question.per_step)
        sections = (f"[{label}]\n{{{{{name}}}}}" for label, name in (question.inputs or inputs).items())
        text = "\n\n".join(filter(None, (text, *sections)))
    return "\n\n".join(filter(None, (text, question.closing)))
