"""OpenAI's batch API: a file of requests goes up, and files of replies come down."""

import asyncio
from collections.abc import Callable
from typing import Any, BinaryIO
from urllib.parse import quote

from judgelake.judges.protocol import CallFailed, Reply
from judgelake.judges.providers.batches import CLOCK_SECONDS, Progress
from judgelake.judges.providers.http import Client, result_of

_ENDPOINT = "/v1/chat/completions"
_ENDED = ("completed", "failed", "expired", "cancelled")
FILE_PAUSE_SECONDS, _MOST_FILE_LOOKS = 2.0, 900


class OpenAIBatches:
    FRAME = (b"", b"\n", b"\n")
    HAS_LABELS = True

    def __init__(self, url: str, client: Client, read: Callable[[dict[str, Any]], Reply]) -> None:
        self._url, self._client, self._read = url, client, read

    def line(self, key: str, body: dict[str, Any]) -> dict[str, Any]:
        return {"custom_id": key, "method": "POST", "url": _ENDPOINT, "body": body}

    async def upload(self, file: BinaryIO) -> str:
        import aiohttp

        form = aiohttp.FormData({"purpose": "batch"})
        form.add_field("file", file, filename="requests.jsonl", content_type="application/jsonl")
        uploaded = await self._client.json("POST", f"{self._url}/files", form, is_long=True)
        # Azure checks a file first, and refuses a batch until it has.
        for _ in range(_MOST_FILE_LOOKS):
            if uploaded.get("status") not in ("pending", "running"):
                break
            await asyncio.sleep(FILE_PAUSE_SECONDS)
            uploaded = await self._client.json("GET", self._file(uploaded["id"]))
        if uploaded.get("status") == "error":
            raise CallFailed("request", f"the batch's file was refused: {uploaded.get('status_details')}")
        return str(uploaded["id"])

    def _file(self, name: str) -> str:
        return f"{self._url}/files/{quote(name, safe='')}"

    async def create(self, uploaded: str, token: str) -> str:
        about = {"endpoint": _ENDPOINT, "completion_window": "24h", "metadata": {"judgelake": token}}
        return str((await self._client.post(f"{self._url}/batches", {"input_file_id": uploaded, **about}))["id"])

    async def candidates(self, token: str, since: float, requests: int) -> list[str]:
        found, after = [], ""
        while True:
            page = await self._client.json("GET", f"{self._url}/batches?limit=100{after}")
            found += [each["id"] for each in page["data"] if (each.get("metadata") or {}).get("judgelake") == token]
            if found or not page.get("has_more") or page["data"][-1]["created_at"] < since - CLOCK_SECONDS:
                return found
            after = f"&after={quote(page['data'][-1]['id'], safe='')}"

    async def progress(self, batch_id: str) -> Progress:
        batch = await self._client.json("GET", f"{self._url}/batches/{quote(batch_id, safe='')}")
        files = [self._file(name) for name in (batch.get("output_file_id"), batch.get("error_file_id")) if name]
        refusal = None
        if batch["status"] == "failed":
            problems = (batch.get("errors") or {}).get("data") or []
            is_full = any(problem.get("code") == "token_limit_exceeded" for problem in problems)
            message = "; ".join(str(problem.get("message")) for problem in problems[:3])
            refusal = CallFailed("rate_limit" if is_full else "request", f"the batch was refused: {message}")
        return Progress(
            has_ended=batch["status"] in _ENDED,
            results=tuple(f"{file}/content" for file in files),
            refusal=refusal,
            was_cancelled=batch["status"] == "cancelled",
            leftovers=(*self.left_by(batch.get("input_file_id")), *files),
        )

    async def download(self, address: str, file: BinaryIO) -> None:
        await self._client.download(address, file)

    def left_by(self, uploaded: str | None) -> tuple[str, ...]:
        return (self._file(uploaded),) if uploaded else ()

    async def delete(self, address: str) -> None:
        await self._client.json("DELETE", address)

    def reply(self, line: dict[str, Any]) -> Reply:
        if not (response := line.get("response")):
            raise CallFailed("server", f"the batch did not run it: {(line.get('error') or {}).get('code')}")
        return self._read(result_of(response.get("status_code", 200), response.get("body"), {}))

    async def close(self) -> None:
        await self._client.close()
