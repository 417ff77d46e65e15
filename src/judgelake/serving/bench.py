"""What a loaded judge asks its questions of: judges in this process, or a server."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from judgelake.calls.items import subject_of
from judgelake.content import Content, Text
from judgelake.ingest.in_memory import Read
from judgelake.judges.protocol import Verdict
from judgelake.judges.template import Subject
from judgelake.material import images
from judgelake.serving.origins import Origin
from judgelake.system.background import Background

Grades = dict[str, float | None]


@dataclass(frozen=True)
class Given:
    """A subject, with the bytes of its images by hash. Its task is empty if its row named none."""

    subject: Subject
    images: Mapping[str, bytes] = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)
    # In a recording, its number among the equal completions of its batch.
    copy: int = 0

    @classmethod
    def of(cls, read: Read, origin: Origin) -> "Given":
        subject = subject_of(read.prompt, read.responses, read.responses[0]["metadata"])
        return cls(subject if read.names_task else replace(subject, task=""), read.images, origin)

    def showing(self, *responses: Content, others: Mapping[str, bytes] | None = None) -> "Given":
        return Given(replace(self.subject, responses=responses), {**self.images, **(others or {})}, self.origin)

    def as_parts(self, content: Content) -> list[list[str]]:
        """In a form that is read back as this very content."""
        return [
            ["text", part.text] if isinstance(part, Text) else ["image", _data_url(self.images[part.sha256 or ""])]
            for part in content
        ]


def _data_url(data: bytes) -> str:
    return f"data:{images.media_type(data)};base64,{base64.b64encode(data).decode()}"


@dataclass(frozen=True)
class Profile:
    """`extras` are the reference and the metadata that its prompts use. `lowest` is its least score, if known."""

    name: str
    gives_scores: bool
    extras: Sequence[str]
    lowest: float | None
    is_recording: bool


class Bench(Protocol):
    """Its coroutines run on `background`."""

    profile: Profile
    background: Background
    unusable: int

    @property
    def spent(self) -> float: ...

    async def scores(self, items: Sequence[Given]) -> list[float | None]: ...

    async def grades(self, items: Sequence[Given]) -> list[Grades]: ...

    async def verdicts(self, items: Sequence[Given]) -> list[Verdict | None]: ...

    async def drain(self) -> None:
        """Wait until the calls that have been started are saved."""

    def recipe(self) -> Any:
        """A picklable function that opens the same in another process, given an ExitStack."""
