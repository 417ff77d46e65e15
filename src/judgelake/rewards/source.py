"""What a local and a remote judge both offer to `LoadedJudge`."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from judgelake.content import Content, Text
from judgelake.ingest.in_memory import Read
from judgelake.judges.protocol import Verdict
from judgelake.judges.template import Subject
from judgelake.material import images
from judgelake.rewards.origins import Origin
from judgelake.runner.items import subject_of
from judgelake.system.background import Background

Grades = dict[str, float | None]


@dataclass(frozen=True)
class Rollout:
    """What a caller hands over: a subject, with the bytes of its images. Its task is empty if its row named none."""

    subject: Subject
    images: Mapping[str, bytes] = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)
    # In a recording, its number among the equal completions of its batch.
    copy: int = 0

    @classmethod
    def of(cls, read: Read, origin: Origin) -> "Rollout":
        subject = subject_of(read.prompt, read.responses, read.responses[0]["metadata"])
        return cls(subject if read.names_task else replace(subject, task=""), read.images, origin)

    def showing(self, *responses: Content, others: Mapping[str, bytes] | None = None) -> "Rollout":
        return Rollout(replace(self.subject, responses=responses), {**self.images, **(others or {})}, self.origin)

    def as_parts(self, content: Content) -> list[list[str]]:
        """Write content in a form that is read back as this very content."""
        return [
            ["text", part.text] if isinstance(part, Text) else ["image", _data_url(self.images[part.sha256 or ""])]
            for part in content
        ]


def _data_url(data: bytes) -> str:
    return f"data:{images.media_type(data)};base64,{base64.b64encode(data).decode()}"


@dataclass(frozen=True)
class Score:
    """`value` is None where nothing usable came back. A weighted sum also has each of its members' scores."""

    value: float | None
    members: Grades = field(default_factory=dict)


@dataclass(frozen=True)
class JudgeInfo:
    """`extras` are the reference and the metadata that its prompts use."""

    name: str
    version: str
    gives_scores: bool
    extras: Sequence[str]
    is_recording: bool


class JudgeSource(Protocol):
    """Its coroutines must be run on its `background`."""

    info: JudgeInfo
    background: Background
    unusable: int

    @property
    def spent(self) -> float: ...

    @property
    def reward_range(self) -> tuple[float, float] | None:
        """The ends of its scale or, without one, of the scores that it has given. None before the first."""

    async def scores(self, rollouts: Sequence[Rollout]) -> list[Score]: ...

    async def grades(self, rollouts: Sequence[Rollout]) -> list[Grades]: ...

    async def verdicts(self, rollouts: Sequence[Rollout]) -> list[Verdict | None]: ...

    async def drain(self) -> None:
        """Wait until the calls that have been started are saved."""

    def recipe(self) -> Any:
        """A picklable function that opens the same in another process, given an ExitStack."""
