"""Loopback servers that stand in for paid providers and the model hub."""

import asyncio
import json
import threading
import time
from dataclasses import dataclass

from aiohttp import web

from tests.support.project import free_port


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict
    at: float

    @property
    def parts(self):
        content = self.body["messages"][0]["content"]
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def text(self):
        return "\n".join(part["text"] for part in self.parts if part["type"] == "text")

    @property
    def images(self):
        return [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]


def completion(text, finish="stop", **message):
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    return {"model": "served", "choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}


def refusal(status, message="no", headers=None, **error):
    return web.json_response({"error": {"message": message, **error}}, status=status, headers=headers)


def prefers_good(seen):
    first = seen.text.partition("[Response A]")[2].partition("[Response B]")[0]
    return json.dumps({"better_response": "A" if "good" in first else "B", "confidence": 0.9})


class Server:
    """`answer` gives a reply's text, a JSON body or a whole response; None drops the connection."""

    def __init__(self):
        self.answer, self.delay = prefers_good, 0.0
        self.seen, self.in_flight, self.most_in_flight = [], 0, 0
        self.port = free_port()
        self.address = f"http://127.0.0.1:{self.port}"
        self._loop = asyncio.new_event_loop()
        app = web.Application(client_max_size=2**28)
        app.add_routes(self.routes())
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", self.port).start())
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def routes(self):
        return []

    def judge(self, **settings):
        return {"kind": "openai", "model": "test-model", "base_url": f"{self.address}/v1", **settings}

    async def _handle(self, request):
        seen = Seen(
            request.path,
            dict(request.headers),
            await request.json() if request.method == "POST" and request.content_type != "multipart/form-data" else {},
            time.monotonic(),
        )
        self.seen.append(seen)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            answer = self.answer(seen)
            await asyncio.sleep(self.delay(seen) if callable(self.delay) else self.delay)
        finally:
            self.in_flight -= 1
        if answer is None:
            request.transport.abort()
            return web.Response()
        if isinstance(answer, web.StreamResponse):
            return answer
        return web.json_response(completion(answer) if isinstance(answer, str) else answer)

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
