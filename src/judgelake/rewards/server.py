"""`judgelake serve`: one loaded judge over HTTP, so that many processes share its budget, limits and saved calls."""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import orjson
from aiohttp import web

from judgelake.errors import InputError, JudgelakeError
from judgelake.rewards import openrlhf
from judgelake.rewards.earnings import Earning
from judgelake.rewards.judge import LoadedJudge, earned_alone, earned_together, scores_of
from judgelake.rewards.source import JudgeSource, Score
from judgelake.system import hosting

FIRST_PORT = 8600
MOST_BYTES = 64 * 2**20
# A client that names the judge it expects is refused by any other.
JUDGE_HEADER, SPENT_HEADER, RANGE_HEADER = "Judgelake-Judge", "Judgelake-Spent", "Judgelake-Range"
Body = dict[str, Any]


class Routes:
    def __init__(self, judge: LoadedJudge, source: JudgeSource) -> None:
        self._judge, self._source = judge, source
        self._identity = json.dumps(f"{source.info.name}@{source.info.version}")

    async def reward(self, body: Body) -> Body:
        prompts, completions = _taken(body, "prompts", "completions")
        found = await earned_together(self._judge, prompts, completions, body)
        return {"rewards": [each.reward for each in found], **_members(found)}

    async def score(self, body: Body) -> Body:
        prompts, responses = _taken(body, "prompts", "responses")
        found = await scores_of(self._judge, prompts, responses, body)
        return {"scores": [each.value for each in found], **_members(found)}

    async def grade(self, body: Body) -> Body:
        return {"grades": await self._judge.agrade(*_taken(body, "prompts", "responses"), **body)}

    async def compare(self, body: Body) -> Body:
        return {"verdicts": await self._judge.acompare(*_taken(body, "prompts", "responses_a", "responses_b"), **body)}

    async def get_reward(self, body: Body) -> Body:
        """OpenRLHF's route."""
        prompts, completions = openrlhf.split(*_taken(body, "query", "prompts"))
        found = await earned_alone(self._judge, prompts, completions, {"reference": body.get("labels")})
        rewards = [each.reward or 0 for each in found]
        logs = {"unusable": sum(each.has_failed for each in found) / max(len(found), 1)}
        for name, scores in _members(found).get("members", {}).items():
            logs[name] = sum(score or 0 for score in scores) / len(scores)
        scores = [openrlhf.on_unit_scale(reward, self._source.reward_range) for reward in rewards]
        return {"rewards": rewards, "scores": scores, "extra_logs": logs}

    async def compute(self, body: Body) -> Body:
        """Flow-Factory's route. The image is the response, and the images of an edit belong to the prompt."""
        [prompts] = _taken(body, "prompt")
        if any(body.pop("video", None) or ()):
            raise InputError("a served judge takes no video. Send its frames as images.")
        texts, pictures = (_optional(body, name, len(prompts)) for name in ("response", "image"))
        completions = [_content(text, images) for text, images in zip(texts, pictures, strict=True)]
        body["prompt_image"] = [_data_urls(each) for each in _optional(body, "condition_images", len(prompts))]
        found = await earned_together(self._judge, prompts, completions, body, needs_numbers=True)
        failed = [each.has_failed for each in found]
        return {"rewards": [each.reward for each in found], "unusable": failed, **_members(found)}

    async def describe(self, request: web.Request) -> web.Response:
        counts = {"spent": self._judge.spent, "unusable": self._judge.unusable, "most_bytes": MOST_BYTES}
        return self._response({**asdict(self._source.info), **counts})

    async def health(self, request: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def handle(self, route: Callable[[Body], Awaitable[Body]], request: web.Request) -> web.Response:
        expected = request.headers.get(JUDGE_HEADER, self._identity)
        if expected != self._identity:
            return self._response(
                {"error": f"this client began with {expected}, and now {self._identity} is served."}, 409
            )
        try:
            return self._response(await route(await _body_of(request)))
        except web.HTTPRequestEntityTooLarge:
            return self._response(
                {"error": f"a request may hold {MOST_BYTES >> 20} MB. Send fewer items at a time."}, 413
            )
        except JudgelakeError as error:
            return self._response({"error": str(error)}, 400 if isinstance(error, InputError) else 503)

    def _response(self, body: Body, status: int = 200) -> web.Response:
        headers = {
            JUDGE_HEADER: self._identity,
            SPENT_HEADER: repr(self._judge.spent),
            RANGE_HEADER: json.dumps(self._source.reward_range),
        }
        return web.Response(body=orjson.dumps(body), status=status, content_type="application/json", headers=headers)


def application(judge: LoadedJudge, source: JudgeSource, token: str | None, is_private: bool) -> web.Application:
    routes, guard = Routes(judge, source), hosting.guard(token, is_private, web.HTTPBadRequest, open_paths=["/health"])
    app = web.Application(middlewares=[guard], client_max_size=MOST_BYTES)
    app.add_routes([web.get("/", routes.describe), web.get("/health", routes.health)])
    for route in (routes.reward, routes.score, routes.grade, routes.compare, routes.get_reward, routes.compute):
        # A trainer that can send no header, and adds the route to an address, has the token in the path.
        for path in (f"/{route.__name__}", f"/token/{{token}}/{route.__name__}"):
            app.router.add_post(path, partial(routes.handle, route))
    app.router.add_get("/token/{token}/health", routes.health)
    return app


async def _body_of(request: web.Request) -> Body:
    if (request.content_length or 0) > MOST_BYTES:
        raise web.HTTPRequestEntityTooLarge(MOST_BYTES, request.content_length or 0)
    try:
        body = orjson.loads(await request.read())
    except ValueError as error:
        raise InputError(f"the request is not JSON: {error}.") from None
    if not isinstance(body, dict):
        raise InputError("the request must be a JSON object, with a list under each name.")
    return {name: values for name, values in body.items() if name != "self"}


def _taken(body: Body, *names: str) -> Any:
    for name in names:
        if not isinstance(body.get(name), list):
            raise InputError(f'the request needs "{name}", a list with one value for each item.')
    return [body.pop(name) for name in names]


def _optional(body: Body, name: str, count: int) -> list[Any]:
    values = body.pop(name, None)
    if values is not None and (not isinstance(values, list) or len(values) != count):
        raise InputError(f'"{name}" must be a list with one value for each of the {count} prompts.')
    return values or [None] * count


def _content(text: Any, images: Any) -> Any:
    urls = _data_urls(images) or []
    if not urls:
        return text
    pictures = [["image", url] for url in urls]
    return [["text", text], *pictures] if text else pictures


def _data_urls(images: Any) -> list[str] | None:
    """An image comes as bare base64, alone or in a list. Its type is read from its bytes."""
    images = images or []
    listed = images if isinstance(images, list) else [images]
    return [each if str(each).startswith("data:") else f"data:;base64,{each}" for each in listed] or None


def _members(found: Sequence[Earning | Score]) -> Body:
    """For a weighted sum, each member's scores."""
    names = found[0].members if found else {}
    return {"members": {name: [each.members[name] for each in found] for name in names}} if names else {}
