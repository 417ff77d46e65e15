"""The rating page's server. A rating is one request, which names what was shown and can safely be sent again."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from judgelake.errors import JudgelakeError
from judgelake.material import images
from judgelake.rating.cards import card_of
from judgelake.rating.queue import Queue, Refused
from judgelake.system import hosting
from judgelake.wording.notes import say, warn

FIRST_PORT = 8501
_PAGE = Path(__file__).with_name("page")
_FILES = {"/": "index.html", "/page.js": "page.js", "/page.css": "page.css"}


class Message(BaseModel):
    """`besides` are the items that the page holds already, and `count` how many more it wants."""

    rater: str = Field(pattern=r"\S", max_length=200)
    key: str = ""
    shown: str = ""
    wording: str = ""
    choice: str | list[str] = ""
    past_the_draw: bool = False
    note: str = Field("", max_length=2000)
    besides: list[str] = []
    count: int = Field(0, ge=0, le=2)


def application(queue: Queue, token: str | None, is_private: bool) -> web.Application:
    # One request at a time reads or changes the queue.
    worker = ThreadPoolExecutor(1)

    def act(action: str, message: Message) -> dict[str, Any]:
        queue.refresh()
        rater, reply = queue.name_for(message.rater), dict[str, Any]()
        if action == "rate":
            reply["is_new"] = queue.rate(
                rater, message.key, message.shown, message.choice, message.note, message.wording
            )
        elif action == "undo":
            item, reply["taken_back"] = queue.undo(rater, message.key)
            reply["undone"] = card_of(queue, rater, item)
        progress = queue.progress(rater, message.count, message.besides, message.past_the_draw)
        cards = [card_of(queue, rater, item) for item in progress.upcoming]
        counts = {"done": progress.done, "remaining": progress.remaining, "last": progress.last}
        counts |= {name: getattr(progress, name) for name in ("drawn", "drawn_left", "drawn_lacking")}
        return {**reply, **counts, "rater": rater, "cards": cards, "still_open": progress.still_open}

    async def post(request: web.Request) -> web.Response:
        try:
            message = Message.model_validate_json(await request.read())
            reply = await asyncio.get_running_loop().run_in_executor(worker, act, request.match_info["action"], message)
        except ValidationError:
            return web.json_response({"problem": "That was not saved: the request is not understood."}, status=400)
        except Refused as error:
            return web.json_response({"problem": str(error)}, status=409)
        except (OSError, JudgelakeError) as error:
            warn(f"A rater's request failed: {error}")
            return web.json_response({"problem": "The server cannot reach its data."}, status=503)
        return web.json_response(reply)

    async def image(request: web.Request) -> web.Response:
        try:
            data = await asyncio.to_thread(queue.lake.image, request.match_info["sha256"])
        except OSError:
            raise web.HTTPNotFound from None
        kept = {"Cache-Control": "private, max-age=86400"}
        return web.Response(body=data, content_type=images.media_type(data), headers=kept)

    async def file(request: web.Request) -> web.FileResponse:
        return web.FileResponse(_PAGE / _FILES[request.path], headers={"Cache-Control": "no-cache"})

    app = web.Application(middlewares=[hosting.guard(token, is_private)])
    app.add_routes([web.get(path, file) for path in _FILES])
    app.add_routes([web.post("/{action:next|rate|undo}", post), web.get("/images/{sha256:[0-9a-f]{64}}", image)])
    return app


def serve(queue: Queue, host: str, port: int | None, token: str | None) -> None:
    token = hosting.token_for(host, token, "read this data and rate it")
    with hosting.listening(host, port, FIRST_PORT) as listener:
        say(f"Raters open {hosting.address(host, listener.getsockname()[1])}/")
        if queue.rules.min_raters > 1:
            say(
                f"A pair's label takes {queue.rules.min_raters} raters. Working alone? Set `min_raters = 1` under "
                "`[labels]` in judgelake.toml."
            )
        if queue.rules.response_raters == 1:
            say("One person rates each single response. For two, set `response_raters = 2` under `[labels]`.")
        say("Each rating is saved at once. `judgelake build` turns them into labels, and Ctrl-C stops this server.")
        hosting.run_until_interrupted(application(queue, token, hosting.is_loopback(host)), listener)
