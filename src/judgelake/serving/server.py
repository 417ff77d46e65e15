"""`judgelake serve`: one loaded judge over HTTP, so that many processes share its budget, limits and saved calls."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict
from typing import Any

import orjson
from aiohttp import web

from judgelake.errors import InputError, JudgelakeError
from judgelake.serving import openrlhf
from judgelake.serving.bench import Profile
from judgelake.serving.loaded import LoadedJudge
from judgelake.system import hosting

FIRST_PORT = 8600
MOST_BYTES = 64 * 2**20
Body = dict[str, Any]


def application(judge: LoadedJudge, profile: Profile, token: str | None, is_private: bool) -> web.Application:
    async def reward(body: Body) -> Body:
        return {"rewards": await judge.areward(*_taken(body, "prompts", "completions"), **body)}

    async def score(body: Body) -> Body:
        return {"scores": await judge.ascore(*_taken(body, "prompts", "responses"), **body)}

    async def grade(body: Body) -> Body:
        return {"grades": await judge.agrade(*_taken(body, "prompts", "responses"), **body)}

    async def compare(body: Body) -> Body:
        return {"verdicts": await judge.acompare(*_taken(body, "prompts", "responses_a", "responses_b"), **body)}

    async def get_reward(body: Body) -> Body:
        prompts, completions = openrlhf.split(*_taken(body, "query", "prompts"))
        found = await judge.reward_alone(prompts, completions, reference=body.get("labels"))
        rewards = [reward for reward, _ in found]
        unusable = sum(has_failed for _, has_failed in found) / max(len(found), 1)
        return {"rewards": rewards, "scores": rewards, "extra_logs": {"unusable": unusable}}

    async def describe(request: web.Request) -> web.Response:
        return _json({**asdict(profile), "spent": judge.spent, "unusable": judge.unusable, "most_bytes": MOST_BYTES})

    app = web.Application(
        middlewares=[hosting.guard(token, is_private, web.HTTPBadRequest)], client_max_size=MOST_BYTES
    )
    routes = [web.post(f"/{act.__name__}", _handler(judge, act)) for act in (reward, score, grade, compare, get_reward)]
    app.add_routes([web.get("/", describe), *routes])
    return app


def _handler(judge: LoadedJudge, act: Callable[[Body], Awaitable[Body]]) -> hosting.Handler:
    async def handle(request: web.Request) -> web.Response:
        try:
            response = _json(await act(await _body_of(request)))
        except web.HTTPRequestEntityTooLarge:
            response = _json({"error": f"a request may hold {MOST_BYTES >> 20} MB. Send fewer items at a time."}, 413)
        except JudgelakeError as error:
            response = _json({"error": str(error)}, 400 if isinstance(error, InputError) else 503)
        response.headers["Judgelake-Spent"] = repr(judge.spent)
        return response

    return handle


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


def _taken(body: Body, *names: str) -> list[Any]:
    for name in names:
        if not isinstance(body.get(name), list):
            raise InputError(f'the request needs "{name}", a list with one value for each item.')
    return [body.pop(name) for name in names]


def _json(body: Body, status: int = 200) -> web.Response:
    return web.Response(body=orjson.dumps(body), status=status, content_type="application/json")
