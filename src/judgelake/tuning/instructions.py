"""The part of a prompt that a search may rewrite. The inputs and the form of the verdict stay outside it."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from judgelake.errors import InputError, suggest
from judgelake.judges.judge import Judge
from judgelake.judges.rubric import Question
from judgelake.replies.reading import Unusable
from judgelake.replies.thinking import without_thinking

MOST_CHARACTERS = 8000
_SENTENCE_START = re.compile(r"^|(?<=[.!?]) +", re.MULTILINE)
_FIXED = re.compile(
    r"""\{\{ | ^\[[^\]\n]+\]$ | \[\[ | \bjson\b | \b(?:verdict|final\ score|final\ answer)\s*:
    | \bpass\W{1,3}or\W{1,3}fail\b | \byes\W{1,3}or\W{1,3}no\b | (?-i:\bA\W{1,3}or\W{1,3}B\b)
    | \bfrom\ \d+\b[^.\n]{0,40}\bto\ \d+\b | \b(?:reply|respond|end)\ (?:only\ )?with\b""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_FENCED = re.compile(r"```[^\n]*\n(.*)```", re.DOTALL)


@dataclass(frozen=True)
class Prompt:
    """One criterion of a judge, as it is asked on these tasks."""

    judge: Judge
    criterion: str
    tasks: Collection[str]
    instructions: str
    fixed: str

    def with_instructions(self, instructions: str) -> Judge:
        if instructions == self.instructions:
            return self.judge
        text, asked = "\n\n".join(filter(None, (instructions, self.fixed))), self.judge.rubric.criteria[self.criterion]
        if asked.tasks.keys().isdisjoint(self.tasks):
            edited = asked.model_copy(update={"text": text})
        else:
            own = {task: self.judge.question(self.criterion, task) for task in self.tasks}
            variants = {task: each.model_copy(update={"text": text, "tasks": {}}) for task, each in own.items()}
            edited = asked.model_copy(update={"tasks": {**asked.tasks, **variants}})
        return _asking(self.judge, {**self.judge.rubric.criteria, self.criterion: edited})

    def on_trial(self, instructions: str) -> Judge:
        """It asks only this criterion."""
        judge = self.with_instructions(instructions)
        return _asking(judge, {self.criterion: judge.rubric.criteria[self.criterion]})


def _asking(judge: Judge, criteria: dict[str, Question]) -> Judge:
    return replace(judge, rubric=judge.rubric.model_copy(update={"criteria": criteria}))


def criterion_of(judge: Judge, wanted: str | None) -> str:
    criteria = judge.rubric.criteria
    if judge.rubric.mode == "listwise" or any(question.text is None for question in criteria.values()):
        raise InputError(f'"{judge.name}" has no prompt to improve. It must be a chat model, pairwise or pointwise.')
    if len(criteria) > 1 and wanted not in criteria:
        raise InputError(
            f'"{judge.name}" has several criteria. Name one with --criterion. {suggest(wanted or "", criteria)}'
        )
    [name] = [wanted] if wanted in criteria else criteria
    if len(criteria[name].outputs) > 1 or criteria[name].per_step:
        raise InputError(f'"{judge.name}" gives several scores for "{name}", so an edit could not be measured by one.')
    return name


def prompt_of(judge: Judge, criterion: str, tasks: Collection[str]) -> Prompt:
    texts = {judge.question(criterion, task).text or "" for task in tasks}
    if len(texts) > 1:
        raise InputError(f'"{judge.name}" has a prompt for each task. Name one with --task. {suggest("", tasks)}')
    return Prompt(judge, criterion, tasks, *split(texts.pop()))


def split(text: str) -> tuple[str, str]:
    """Before the first sentence that places an input or says how to answer, and from there on."""
    found = _FIXED.search(text)
    end = max(each.end() for each in _SENTENCE_START.finditer(text, 0, found.start())) if found else len(text)
    return text[:end].strip(), text[end:].strip()


def proposed_in(reply: str) -> str | None:
    """None for a refusal, or for anything else that could not stand as instructions."""
    try:
        found = _FENCED.search(without_thinking(reply))
    except Unusable:
        return None
    text = found[1].strip() if found else ""
    return text if text and len(text) <= MOST_CHARACTERS and "{{" not in text else None
