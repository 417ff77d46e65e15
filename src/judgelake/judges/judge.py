"""A configured judge: the calls it needs for a subject, their keys, and what is read from their replies."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson

from judgelake.content import Content, identity, text_content
from judgelake.errors import InputError
from judgelake.judges import one_word, template
from judgelake.judges.config import JudgeConfig
from judgelake.judges.examples import Example, preamble
from judgelake.judges.protocol import Display, Mode
from judgelake.judges.rubric import PROMPT_VERSION, Question, Rubric, full_text
from judgelake.judges.structured import reply_schema
from judgelake.judges.template import Subject
from judgelake.material.steps import split_steps
from judgelake.replies import probabilities
from judgelake.replies.dimensions import read_pair
from judgelake.replies.reading import OVERALL, Context, Reading
from judgelake.replies.scores import Expected, read_scores, unusable_scores
from judgelake.replies.verdicts import read_choice
from judgelake.system.hashing import canonical, digest

# The grammars whose every score is a pass or a fail.
_PASSING = ("pass-fail", "checklist")


@dataclass(frozen=True, slots=True)
class Ask:
    """One call, before it is sampled. `display` is None for what the judge cannot take."""

    criterion: str
    display: Display | None
    step: int | None = None
    # How many responses, steps or checklist items there are to account for.
    count: int | None = None


def display_of(mode: Mode, prompt: Content, responses: tuple[Content, ...] = ()) -> Display:
    return [mode, identity(prompt), [identity(response) for response in responses]]


def call_key(fingerprint: str, display_hash: str, sample: int) -> str:
    return digest(fingerprint, display_hash, sample)


@dataclass(frozen=True)
class Judge:
    name: str
    config: JudgeConfig
    rubric: Rubric
    examples: tuple[Example, ...] = ()
    # For a weighted sum, the judges that it adds up.
    members: tuple["Judge", ...] = ()
    # Whether it was asked for as NAME@VERSION. Using it then makes it no more current than it was.
    is_pinned: bool = False

    @classmethod
    def of(cls, name: str, config: JudgeConfig, folder: Path, prompt_version: int = PROMPT_VERSION) -> "Judge":
        try:
            rubric = config.rubric(folder, prompt_version)
            if getattr(config, "structured_output", False):
                for question in rubric.criteria.values():
                    reply_schema(question, None)
        except InputError as error:
            raise InputError(f'judge "{name}": {error}') from None
        if sum(question.mode != "pointwise" for question in rubric.criteria.values()) > 1:
            raise InputError(f'judge "{name}": only a pointwise judge can have several criteria.')
        return cls(name, config.fitted(rubric), rubric)

    @cached_property
    def fingerprint(self) -> str:
        return self.config.fingerprint()

    @cached_property
    def version(self) -> str:
        """Changes with anything that changes verdicts, so that no mart mixes two ways of judging."""
        if self.config.kind == "imported":
            return "imported"
        asked = self.rubric.model_dump(mode="json", exclude_defaults=True, exclude={"defaults"})
        examples = [identity(preamble(self.examples))] if self.examples else []
        return digest(self.fingerprint, asked, self.config.pattern, *examples)[:12]

    @cached_property
    def modes(self) -> list[Mode]:
        return sorted({question.mode or self.rubric.mode for question in self.rubric.criteria.values()})

    def row(self) -> dict[str, Any]:
        """The judge as the lake records it."""
        settings = self.config.recorded()
        if self.examples:
            settings["worked_examples"] = [example.to_json() for example in self.examples]
        rubric = self.rubric.model_dump(exclude_defaults=True)
        return {
            "judge": self.name,
            "judge_version": self.version,
            "kind": self.config.kind,
            "mode": self.rubric.mode,
            "model": settings.get("model"),
            "fingerprint": self.fingerprint,
            "settings": canonical({**settings, "rubric": rubric}),
            "criteria": canonical(self._criteria()),
            "ordered_rubric": orjson.dumps(rubric).decode() if self.rubric.has_an_order else None,
        }

    @cached_property
    def weights(self) -> dict[str, float]:
        return {found["criterion"]: found["weight"] for found in self._criteria() if found["weight"]}

    @cached_property
    def scales(self) -> dict[str, tuple[float, float]]:
        known = (found for found in self._criteria() if found.get("low") is not None)
        return {found["criterion"]: (found["low"], found["high"]) for found in known}

    def _criteria(self) -> list[dict[str, Any]]:
        """Each criterion's scale, and its weight in the score of a response that has no `overall`."""
        found = {}
        for name, question in self.rubric.criteria.items():
            low, high = question.scale or ((0.0, 1.0) if question.grammar in _PASSING else (None, None))
            for variant in (question, *question.tasks.values()):
                for output in variant.outputs or [name]:
                    weight = None if self.config.weights else question.weight
                    found[output] = {"criterion": output, "weight": weight, "low": low, "high": high}
        for name, weight in self.config.weights.items():
            found[name] = {**found.get(name, {"criterion": name}), "weight": weight}
        return list(found.values())

    def question(self, criterion: str, task: str) -> Question:
        question = self.rubric.criteria[criterion]
        return question.tasks.get(task, question)

    def questions(self, task: str) -> dict[str, Question]:
        """By criterion. There are none for a task that the judge cannot take."""
        if self.config.tasks is not None and task not in self.config.tasks:
            return {}
        return {name: self.question(name, task) for name, each in self.rubric.criteria.items() if each.asks(task)}

    def asks(self, mode: Mode, subject: Subject) -> Iterator[Ask]:
        asked = self.questions(subject.task)
        if not asked and mode == self.rubric.mode:
            yield from (Ask(name, None) for name, q in self.rubric.criteria.items() if q.mode == mode)
        for name, question in asked.items():
            if question.mode == mode:
                yield from self._asks_of(name, question, mode, subject)

    def _asks_of(self, name: str, question: Question, mode: Mode, subject: Subject) -> Iterator[Ask]:
        count = len(subject.responses) if mode == "listwise" else None
        if question.checklist:
            count = len(subject.noted(question.checklist) or ())
        needs = (template.value_of(required, subject, {}) for required in question.requires)
        if not all(needs) or count == 0 or (mode == "listwise" and len(subject.responses) > 26):
            yield Ask(name, None)
        elif question.text is None:
            yield Ask(name, display_of(mode, subject.prompt, subject.responses), count=count)
        elif question.per_step:
            steps = split_steps(subject.responses[0].text)
            for number, step in enumerate(steps, 1):
                extra = {"step": text_content(step), "earlier_steps": text_content("\n".join(steps[: number - 1]))}
                yield Ask(name, self._message(question, mode, subject, extra), number, len(steps))
        else:
            yield Ask(name, self._message(question, mode, subject, {}), count=count)

    def _message(self, question: Question, mode: Mode, subject: Subject, extra: dict[str, Content]) -> Display:
        message = template.render(full_text(question), subject, extra, self.rubric.images_first)
        return display_of(mode, Content([*preamble(self.examples), *message]) if self.examples else message)

    def schema(self, ask: Ask, task: str) -> dict[str, Any] | None:
        if not getattr(self.config, "structured_output", False) or ask.criterion not in self.rubric.criteria:
            return None
        return reply_schema(self.question(ask.criterion, task), ask.count)

    def read(self, ask: Ask, task: str, outcome: str, reply: str | None) -> list[Reading]:
        """The call's outcome comes first: a cut-off reply is not read, however whole it looks."""
        question = self.question(ask.criterion, task)
        pattern = self.config.pattern or question.pattern
        context = self._context(question, ask.display)
        if self.config.saves_probabilities and outcome == "ok":
            name = ask.criterion if question.mode == "pointwise" else OVERALL
            return [replace(probabilities.read(reply or "", one_word.answers_to(question), name), step=ask.step)]
        if question.mode == "pointwise":
            expected = Expected(ask.criterion, question.scale, question.outputs, pattern, ask.count, context)
            if outcome == "ok":
                readings = read_scores(reply or "", question.grammar, expected)
            else:
                readings = unusable_scores(outcome, expected)
            return [replace(reading, step=ask.step) for reading in readings] if ask.step else readings
        if outcome != "ok":
            return [Reading(status=outcome)]
        if question.mode == "listwise":
            return [read_choice(reply or "", ask.count or 0, pattern, context)]
        return read_pair(reply or "", question.grammar, pattern, context)

    def _context(self, question: Question, display: Display | None) -> Context:
        if question.text is None:
            return Context()

        def judged() -> str:
            message = (display or ["", []])[1]
            return template.filled_in(
                full_text(question), "\n".join(value for kind, value in message if kind == "text")
            )

        is_structured = getattr(self.config, "structured_output", False)
        return Context("JSON" if is_structured else question.text + question.closing, judged)
