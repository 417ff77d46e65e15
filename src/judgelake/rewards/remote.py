"""The client of `judgelake serve`."""

import asyncio
import itertools
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, fields
from functools import partial
from typing import Any
from urllib.parse import parse_qs, urlsplit

import aiohttp
import orjson

from judgelake.errors import InputError, JudgelakeError
from judgelake.judges.protocol import Verdict
from judgelake.rewards.server import JUDGE_HEADER, RANGE_HEADER, SPENT_HEADER
from judgelake.rewards.source import Grades, JudgeInfo, Rollout, Score
from judgelake.runner.retries import backoff
from judgelake.system.background import background_loop
from judgelake.system.hosting import TOKEN_VARIABLE
from judgelake.wording.notes import warn

# The server has saved whatever it answered, so asking again costs nothing. These outlast a restart of it.
_RETRIES = 6


class RemoteJudge:
    def __init__(self, url: str, task: str | None, identity: str | None, stack: ExitStack) -> None:
        """`identity` is that of the judge that was served when this client, or the one it is a copy of, began."""
        self.spent, self.unusable = 0.0, 0
        self._url, self._task, parts = url, task, urlsplit(url)
        self._address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
        self.reward_range: tuple[float, float] | None = None
        self._headers = {"Content-Type": "application/json"}
        if token := parse_qs(parts.query).get("token", [""])[0] or os.environ.get(TOKEN_VARIABLE):
            self._headers["Authorization"] = f"Bearer {token}"
        if identity:
            self._headers[JUDGE_HEADER] = identity
        self.background = stack.enter_context(background_loop())
        self._client = self.background.wait_for(_new_client())
        stack.callback(lambda: self.background.wait_for(self._client.close()))
        described = self.background.wait_for(self._send("GET", "", None, retries=0))
        try:
            self.info = JudgeInfo(*(described[field.name] for field in fields(JudgeInfo)))
            self.spent, self._most_bytes = described["spent"], described["most_bytes"]
        except (KeyError, TypeError):
            raise InputError(f"{self._address} is not a server that `judgelake serve` started.") from None

    def recipe(self) -> Any:
        return partial(RemoteJudge, self._url, self._task, self._headers[JUDGE_HEADER])

    async def drain(self) -> None:
        """The server saves its own calls."""

    async def scores(self, rollouts: Sequence[Rollout]) -> list[Score]:
        scores = []
        for reply in await self._ask("score", rollouts, ["responses"]):
            for number, value in enumerate(reply["scores"]):
                members = {name: own[number] for name, own in reply.get("members", {}).items()}
                scores.append(Score(value, members))
        self._report([score.value is None for score in scores])
        return scores

    async def grades(self, rollouts: Sequence[Rollout]) -> list[Grades]:
        grades = [own for reply in await self._ask("grade", rollouts, ["responses"]) for own in reply["grades"]]
        self._report([score is None for own in grades for score in own.values()])
        return grades

    async def verdicts(self, rollouts: Sequence[Rollout]) -> list[Verdict | None]:
        replies = await self._ask("compare", rollouts, ["responses_a", "responses_b"])
        verdicts = [verdict for reply in replies for verdict in reply["verdicts"]]
        self._report([verdict is None for verdict in verdicts])
        return [verdict and Verdict(**verdict) for verdict in verdicts]

    def _report(self, are_unusable: list[bool]) -> None:
        self.unusable += sum(are_unusable)
        if any(are_unusable):
            warn(f"{self.info.name}: {sum(are_unusable):,} of {len(are_unusable):,} are unusable. See its log.")

    async def _ask(self, route: str, rollouts: Sequence[Rollout], sides: list[str]) -> list[Any]:
        rows = [self._row(rollout, sides) for rollout in rollouts]
        bodies = map(_as_columns, self._within_limit(rows))
        return await asyncio.gather(*(self._send("POST", route, orjson.dumps(body), _RETRIES) for body in bodies))

    def _row(self, rollout: Rollout, sides: list[str]) -> dict[str, Any]:
        subject = rollout.subject
        contents = {"prompts": subject.prompt, "reference": subject.reference}
        contents |= dict(zip(sides, subject.responses, strict=True))
        return {
            **{name: rollout.as_parts(content) for name, content in contents.items()},
            "metadata": {**subject.metadata, **subject.own_metadata},
            "task": self._task or subject.task,
            **asdict(rollout.origin),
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
        self.spent = float(response.headers.get(SPENT_HEADER, self.spent))
        if response.status == 200 and JUDGE_HEADER in response.headers:
            self._headers.setdefault(JUDGE_HEADER, response.headers[JUDGE_HEADER])
            self.reward_range = orjson.loads(response.headers[RANGE_HEADER])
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


def _as_columns(rows: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    columns = {}
    for name in rows[0]:
        columns[name] = [row[name] for row in rows]
    return columns
