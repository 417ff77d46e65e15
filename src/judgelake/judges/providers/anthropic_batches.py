"""Anthropic's Message Batches API. A batch has no label, so only its replies prove whose it is."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, BinaryIO
from urllib.parse import quote

from judgelake.judges.protocol import CallFailed, Reply
from judgelake.judges.providers.batches import CLOCK_SECONDS, Progress
from judgelake.judges.providers.failures import error_object
from judgelake.judges.providers.http import Client

# The status that a direct call would have had.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}


class AnthropicBatches:
    FRAME = (b'{"requests":[', b",", b"]}")
    HAS_LABELS = False

    def __init__(
        self, url: str, client: Client, read: Callable[[Any], Reply], failure: Callable[[int, Any], CallFailed]
    ) -> None:
        self._url, self._client, self._read, self._failure = f"{url}/v1/messages/batches", client, read, failure

    def line(self, key: str, body: dict[str, Any]) -> dict[str, Any]:
        return {"custom_id": key, "params": body}

    async def upload(self, file: BinaryIO) -> BinaryIO:
        return file

    async def create(self, uploaded: BinaryIO, token: str) -> str:
        import aiohttp

        body = aiohttp.BufferedReaderPayload(uploaded, content_type="application/json", disposition=None)  # type: ignore[arg-type]
        return str((await self._client.json("POST", self._url, body, is_long=True))["id"])

    async def candidates(self, token: str, since: float, requests: int) -> list[str]:
        found, after = [], ""
        while True:
            page = await self._client.json("GET", f"{self._url}?limit=1000{after}")
            recent = [each for each in page["data"] if _time_of(each) >= since - CLOCK_SECONDS]
            found += [each["id"] for each in recent if sum(each["request_counts"].values()) == requests]
            if not page.get("has_more") or len(recent) < len(page["data"]):
                return found
            after = f"&after_id={quote(page['data'][-1]['id'], safe='')}"

    async def progress(self, batch_id: str) -> Progress:
        address = f"{self._url}/{quote(batch_id, safe='')}"
        batch = await self._client.json("GET", address)
        results = batch.get("results_url") or ""
        # The key must not follow an address to another host.
        own = results if results.startswith(self._url.removesuffix("v1/messages/batches")) else f"{address}/results"
        return Progress(
            has_ended=batch["processing_status"] == "ended",
            results=(own,) if results else (),
            was_cancelled=bool(batch.get("cancel_initiated_at")),
            leftovers=(address,),
        )

    async def download(self, address: str, file: BinaryIO) -> None:
        await self._client.download(address, file)

    def left_by(self, uploaded: BinaryIO) -> tuple[str, ...]:
        return ()

    async def delete(self, address: str) -> None:
        await self._client.json("DELETE", address)

    def reply(self, line: dict[str, Any]) -> Reply:
        result = line.get("result") or {}
        if result.get("type") == "succeeded":
            return self._read(result.get("message"))
        if result.get("type") == "errored":
            body = result.get("error")
            raise self._failure(_STATUSES.get(str(error_object(body).get("type")), 500), body)
        raise CallFailed("server", f"the batch did not run it: {result.get('type')}")

    async def close(self) -> None:
        await self._client.close()


def _time_of(batch: dict[str, Any]) -> float:
    return datetime.fromisoformat(batch["created_at"]).timestamp()
