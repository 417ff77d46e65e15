"""What the providers' batch APIs have in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO, Protocol

from pydantic import Field

from judgelake.judges.config import Site
from judgelake.judges.protocol import CallFailed, JudgeInput, Reply
from judgelake.judges.providers.config import ProviderConfig
from judgelake.judges.providers.http import decoded

# A provider's clock may differ from ours.
CLOCK_SECONDS = 900


@dataclass(frozen=True)
class Progress:
    """`results` are the addresses of its files of replies. `refusal` says why it was not run at all.

    `leftovers` are the addresses of what the provider keeps of it, which hold the user's data.
    """

    has_ended: bool
    results: tuple[str, ...] = ()
    refusal: CallFailed | None = None
    was_cancelled: bool = False
    leftovers: tuple[str, ...] = ()


class Batches(Protocol):
    # What stands before, between and after the requests in a batch's file.
    FRAME: tuple[bytes, bytes, bytes]
    # Whether a batch carries our token, so that finding it proves that it is ours.
    HAS_LABELS: bool

    def line(self, key: str, body: dict[str, Any]) -> dict[str, Any]: ...

    async def upload(self, file: BinaryIO) -> Any:
        """What `create` needs. This buys nothing."""

    async def create(self, uploaded: Any, token: str) -> str: ...

    async def candidates(self, token: str, since: float, requests: int) -> list[str]:
        """The ids of the batches that could be this one."""

    async def progress(self, batch_id: str) -> Progress: ...

    async def download(self, address: str, file: BinaryIO) -> None: ...

    def left_by(self, uploaded: Any) -> tuple[str, ...]:
        """The leftovers of an upload that no batch came of."""

    async def delete(self, address: str) -> None: ...

    def reply(self, line: dict[str, Any]) -> Reply:
        """Raises CallFailed, as a direct call would."""

    async def close(self) -> None: ...


class BatchedConfig(ProviderConfig):
    NOT_IN_FINGERPRINT = ProviderConfig.NOT_IN_FINGERPRINT | {"batch_requests", "batch_bytes"}

    batch_requests: int = Field(50_000, ge=1)
    batch_bytes: int = Field(190_000_000, ge=1000)

    @property
    def has_batches(self) -> bool:
        return True

    def body(self, request: JudgeInput) -> tuple[dict[str, Any], tuple[str, ...]]:
        """What is sent, directly or in a batch, and what was done to its images."""
        raise NotImplementedError

    def batches(self, site: Site) -> Batches:
        raise NotImplementedError


def lines_of(file: BinaryIO) -> Iterator[dict[str, Any]]:
    """A line that is damaged counts as missing."""
    file.seek(0)
    return (line for line in map(decoded, file) if isinstance(line, dict) and "custom_id" in line)
