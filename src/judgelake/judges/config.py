"""The settings that every judge kind shares, and what of them makes a judge's fingerprint."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, field_validator

from judgelake.errors import InputError, suggest
from judgelake.judges import rubric
from judgelake.judges.prices import Price
from judgelake.judges.protocol import Backend, Display, Reply
from judgelake.judges.rubric import JudgingMode, Question, Rubric
from judgelake.replies.reading import OVERALL
from judgelake.system.hashing import digest
from judgelake.system.rates import BATCH_RATE
from judgelake.system.strict import Strict


@dataclass(frozen=True)
class Site:
    """What a judge needs from the place where it runs."""

    key: str | None = field(default=None, repr=False)
    folders: tuple[str, ...] = ()


class JudgeConfig(Strict):
    """A kind adds its own fields and `open`. A field is in the fingerprint unless it is listed as not."""

    NOT_IN_FINGERPRINT: ClassVar[frozenset[str]] = frozenset(
        {"mode", "tasks", "weights", "pattern", "samples", "price_per_call"}
        | {"concurrency", "requests_per_minute", "workers", "max_retries"}
    )
    # A model that runs in the worker, and so wants a GPU or the node's cores.
    IN_PROCESS: ClassVar[bool] = False
    FREE: ClassVar[bool] = False
    READS_IMAGES: ClassVar[bool] = True
    # A judge that runs none of the user's code, and mostly waits, so that one process can hold many.
    IS_LIGHT: ClassVar[bool] = False

    kind: str
    version: str = ""
    seed: int | None = None
    mode: JudgingMode = "pairwise"
    tasks: list[str] | None = None
    weights: dict[str, float] = Field(default_factory=dict)
    pattern: str | None = None
    samples: int = Field(1, ge=1, le=1000)
    price_per_call: float | None = Field(None, ge=0)
    concurrency: int = Field(16, ge=1, le=10_000)
    requests_per_minute: float | None = Field(None, gt=0)
    workers: int | None = Field(None, ge=1, le=1000)
    max_retries: int = Field(5, ge=0)

    @field_validator("version", mode="before")
    @classmethod
    def _version_is_text(cls, value: Any) -> Any:
        return str(value) if isinstance(value, int | float) else value

    @field_validator("pattern")
    @classmethod
    def _pattern_compiles(cls, pattern: str | None) -> str | None:
        return rubric.checked_pattern(pattern)

    def identifying(self) -> dict[str, Any]:
        """Defaults are left out, so that a release that adds a setting changes no fingerprint."""
        settings = self.model_dump(mode="json", exclude_defaults=True, exclude=set(self.NOT_IN_FINGERPRINT))
        return {**settings, "kind": self.kind}

    def recorded(self) -> dict[str, Any]:
        """The settings as the lake keeps them. They name the key's variable, and never hold a secret."""
        return self.model_dump(mode="json", exclude={"criteria"})

    def secrets(self) -> list[str]:
        """What must not be saved or printed, should an error quote it."""
        return [key] if (key := self.key()) else []

    def fingerprint(self) -> str:
        return digest(self.identifying())[:16]

    def rubric(self, folder: Path, prompt_version: int) -> Rubric:
        """A judge without a prompt is asked one question, and gets the prompt and responses as they are."""
        grammar = "values" if self.mode == "pointwise" else "auto"
        return Rubric(mode=self.mode, criteria={OVERALL: Question(mode=self.mode, grammar=grammar)})

    def fitted(self, rubric: Rubric) -> Self:
        """These settings, with any default that depends on what is asked."""
        return self

    def check(self) -> None:
        """Raise InputError if something needed is plainly missing, before any worker starts."""

    def after_run(self) -> None:
        """Called in the process that planned the calls, once they have ended."""

    def key(self) -> str | None:
        return None

    def required_key(self, site: Site) -> str | None:
        return None

    def cure(self, cause: str) -> str:
        """What to do about a failure that stops the judge."""
        return ""

    @property
    def needs_own_process(self) -> bool:
        return self.IN_PROCESS

    @property
    def has_batches(self) -> bool:
        return False

    @property
    def saves_probabilities(self) -> bool:
        """Whether a saved reply holds its tokens' probabilities, from which the verdict is then read."""
        return False

    def price(self) -> Price | None:
        """None where it is unknown."""
        if self.price_per_call is None:
            return Price(per_call=0.0) if self.FREE else None
        return Price(per_call=self.price_per_call)

    @property
    def is_billed(self) -> bool:
        price = self.price()
        return price is None or price.per_call != 0

    def cost(self, reply: Reply, is_batch: bool = False) -> float | None:
        """In US dollars. None where the price or the usage is unknown."""
        price = self.price()
        if price is None or price.per_call is None:
            return None
        return price.per_call * BATCH_RATE if is_batch else price.per_call

    @property
    def needs_output_limit(self) -> bool:
        """Whether a call's cost has no bound until a limit on its output is added."""
        return False

    def most_cost(self, display: Display, output_limit: int | None, is_batch: bool) -> float:
        """The most that a call which shows this can cost."""
        return self.cost(Reply(""), is_batch) or 0

    def open(self, site: Site) -> Backend:
        """Load the judge, once per worker."""
        raise NotImplementedError


class PromptedConfig(JudgeConfig):
    """A judge that is sent instructions. They enter each call's key rather than the fingerprint."""

    NOT_IN_FINGERPRINT = JudgeConfig.NOT_IN_FINGERPRINT | {
        *("preset", "prompt", "prompts", "criteria", "criterion", "allow_ties", "examples", "examples_from")
    }

    preset: str | None = None
    prompt: str | None = None
    prompts: dict[str, str] = Field(default_factory=dict)
    criteria: dict[str, Question] = Field(default_factory=dict)
    # What a response must do to pass, for the preset `pass-fail`.
    criterion: str | None = Field(None, min_length=1)
    allow_ties: bool = False
    system: str | None = Field(None, min_length=1)
    # Labelled pairs to show as worked examples: their ids, or how many to draw.
    examples: list[str] | Annotated[int, Field(ge=0, le=50)] = 0
    examples_from: str | None = None

    def default_preset(self) -> str:
        return "pass-fail" if self.criterion else self.mode

    def rubric(self, folder: Path, prompt_version: int) -> Rubric:
        if self.criteria:
            if self.preset:
                raise InputError('a judge takes "preset" or "criteria", not both. Remove one.')
            source, found = folder / "judgelake.toml", Rubric(mode=self.mode, criteria=self.criteria)
        else:
            source = rubric.rubric_file(self.preset or self.default_preset(), folder, prompt_version)
            found = rubric.load_rubric(source)
            if "mode" in self.model_fields_set and self.mode != found.mode:
                raise InputError(f'the preset "{self.preset}" is {found.mode}. Remove "mode" from the judge.')
        files = {name: folder / Path(path).expanduser() for name, path in self.prompts.items()}
        if self.prompt:
            files["*"] = folder / Path(self.prompt).expanduser()
        if len(found.criteria) > 1 and (unknown := set(files) - set(found.criteria)):
            name = min(unknown)
            raise InputError(
                f'this judge has several criteria, so "prompts" must name one for each file. '
                f"{suggest(name, found.criteria)}"
            )
        criteria = {}
        for name, question in found.criteria.items():
            where = f"{source.name}, criterion {name}"
            own = files if len(found.criteria) == 1 else {n: p for n, p in files.items() if n == name}
            resolved = rubric.resolve(rubric.with_criterion(question, self.criterion), found.mode, source.parent, where)
            criteria[name] = rubric.replace_prompts(resolved, name, own, where)
            if self.allow_ties:
                criteria[name] = rubric.allowing_ties(criteria[name])
        return found.model_copy(update={"criteria": criteria})
