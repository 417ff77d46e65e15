"""The client of `judgelake serve`."""

import asyncio
import itertools
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, fields
from functools import partial
from typing import Any
from urllib.parse import parse_qs, urlsplit

import aiohttp
import orjson

from judgelake.calls.policy import backoff
from judgelake.errors import InputError, JudgelakeError
from judgelake.judges.protocol import Verdict
from judgelake.serving.bench import Given, Grades, Profile
from judgelake.system.background import background_loop
from judgelake.wording.notes import warn

# The server has saved whatever it answered, so asking again costs nothing. These outlast a restart of it.
_RETRIES = 6


class Remote:
    def __init__(self, url: str, task: str | None, stack: ExitStack) -> None:
        self.spent, self.unusable = 0.0, 0
        self._url, self._task, parts = url, task, urlsplit(url)
        self._address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
        token = parse_qs(parts.query).get("token")
        self._headers = {
            "Content-Type": "application/json",
            **({"Authorization": f"Bearer {token[0]}"} if token else {}),
        }
        self.background = stack.enter_context(background_loop())
        self._client = self.background.wait_for(_new_client())
        stack.callback(lambda: self.background.wait_for(self._client.close()))
        described = self.background.wait_for(self._send("GET", "", None, retries=0))
        try:
            self.profile = Profile(*(described[field.name] for field in fields(Profile)))
            self.spent, self._most_bytes = described["spent"], described["most_bytes"]
        except (KeyError, TypeError):
            raise InputError(f"{self._address} is not a server that `judgelake serve` started.") from None

    def recipe(self) -> Any:
        return partial(Remote, self._url, self._task)

    async def drain(self) -> None:
        """The server saves its own calls."""

    async def scores(self, items: Sequence[Given]) -> list[float | None]:
        scores = await self._ask("score", "scores", items, ["responses"])
        self._report([score is None for score in scores])
        return scores

    async def grades(self, items: Sequence[Given]) -> list[Grades]:
        grades = await self._ask("grade", "grades", items, ["responses"])
        self._report([score is None for own in grades for score in own.values()])
        return grades

    async def verdicts(self, items: Sequence[Given]) -> list[Verdict | None]:
        verdicts = await self._ask("compare", "verdicts", items, ["responses_a", "responses_b"])
        self._report([verdict is None for verdict in verdicts])
        return [verdict and Verdict(**verdict) for verdict in verdicts]

    def _report(self, are_unusable: list[bool]) -> None:
        self.unusable += sum(are_unusable)
        if any(are_unusable):
            warn(f"{self.profile.name}: {sum(are_unusable):,} of {len(are_unusable):,} are unusable. See its log.")

    async def _ask(self, route: str, key: str, items: Sequence[Given], sides: list[str]) -> list[Any]:
        rows = [self._row(item, sides) for item in items]
        bodies = ({name: [row[name] for row in part] for name in part[0]} for part in self._within_limit(rows))
        replies = await asyncio.gather(*(self._send("POST", route, orjson.dumps(body), _RETRIES) for body in bodies))
        return list(itertools.chain(*(reply[key] for reply in replies)))

    def _row(self, item: Given, sides: list[str]) -> dict[str, Any]:
        subject = item.subject
        contents = {"prompts": subject.prompt, "reference": subject.reference}
        contents |= dict(zip(sides, subject.responses, strict=True))
        return {
            **{name: item.as_parts(content) for name, content in contents.items()},
            "metadata": {**subject.metadata, **subject.own_metadata},
            "task": self._task or subject.task,
            **asdict(item.origin),
        }

    def _within_limit(self, rows: list[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
        part: list[dict[str, Any]] = []
        total = 0
        for row in rows:
            size = len(orjson.dumps(row))
            if part and total + size > self._most_bytes:
                yield part
                part, total = [], 0
            part.append(row)
            total += size
        if part:
            yield part

    async def _send(self, method: str, route: str, body: bytes | None, retries: int) -> Any:
        for attempt in itertools.count(1):
            try:
                request = self._client.request(method, f"{self._address}/{route}", data=body, headers=self._headers)
                async with request as response:
                    return self._read(response, await response.read())
            except (aiohttp.ClientError, TimeoutError) as error:
                if attempt > retries:
                    raise JudgelakeError(
                        f"cannot reach {self._address}: {error}. Is `judgelake serve` running?"
                    ) from None
            await asyncio.sleep(backoff(attempt))

    def _read(self, response: aiohttp.ClientResponse, raw: bytes) -> Any:
        self.spent = float(response.headers.get("Judgelake-Spent", self.spent))
        reply = (
            orjson.loads(raw)
            if response.content_type == "application/json"
            else {"error": raw[:300].decode(errors="replace")}
        )
        if response.status != 200:
            raise (InputError if response.status < 500 else JudgelakeError)(f"{self._address}: {reply.get('error')}")
        return reply


async def _new_client() -> aiohttp.ClientSession:
    """A judge may wait long on a rate limit, so only connecting has a time limit."""
    timeout = aiohttp.ClientTimeout(total=None, sock_connect=30)
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=512), timeout=timeout)
