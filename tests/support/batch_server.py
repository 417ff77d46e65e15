"""Both providers' batch APIs on one loopback server. A test holds its replies to the vendors' SDK types."""

import json
import time
from collections import Counter
from datetime import UTC, datetime

from aiohttp import web

from tests.support.servers import Seen, Server, completion, refusal


def message(text):
    usage = {"input_tokens": 1000, "output_tokens": 100}
    about = {"id": "msg", "type": "message", "role": "assistant", "model": "served", "stop_reason": "end_turn"}
    return {**about, "content": [{"type": "text", "text": text}], "usage": usage}


class BatchServer(Server):
    """`fate` gives a request's end: ok, expired, failed or missing. `after` is told of each step once it is done."""

    def __init__(self):
        self.files, self.batches, self.bought = {}, {}, Counter()
        self.is_held, self.most_queued, self.sizes = False, float("inf"), []
        self.is_cancelled, self.is_azure, self.deleted, self.checked = False, False, set(), set()
        self.fate, self.after = lambda key: "ok", lambda step: None
        super().__init__()

    def routes(self):
        steps = {
            ("POST", "/v1/files"): self.upload,
            ("POST", "/v1/batches"): self.create,
            ("POST", "/v1/messages/batches"): self.create,
            ("GET", "/v1/batches"): self.list,
            ("GET", "/v1/messages/batches"): self.list,
            ("GET", "/v1/batches/{id}"): self.poll,
            ("GET", "/v1/messages/batches/{id}"): self.poll,
            ("GET", "/v1/files/{id}"): self.look_at_file,
            ("DELETE", "/v1/files/{id}"): self.delete,
            ("DELETE", "/v1/messages/batches/{id}"): self.delete,
            ("GET", "/v1/files/{id}/content"): self.download,
            ("GET", "/v1/messages/batches/{id}/results"): self.download,
        }
        return [web.route(*where, self._told(step)) for where, step in steps.items()]

    def _told(self, step):
        async def handle(request):
            response = await step(request)
            return self.after(step.__name__) or response

        return handle

    async def upload(self, request):
        form = await request.post()
        assert form["purpose"] == "batch" and form["file"].filename.endswith(".jsonl")
        self.files[name := f"file-{len(self.files)}"] = form["file"].file.read()
        self.sizes.append(len(self.files[name]))
        about = {
            "bytes": self.sizes[-1],
            "created_at": 0,
            "filename": "f",
            "purpose": "batch",
        }
        status = "pending" if self.is_azure else "uploaded"
        return web.json_response({"id": name, "object": "file", "status": status, **about})

    async def look_at_file(self, request):
        self.checked.add(request.match_info["id"])
        return web.json_response({"id": request.match_info["id"], "status": "processed"})

    async def delete(self, request):
        self.deleted.add(request.match_info["id"])
        return web.json_response({"id": request.match_info["id"], "deleted": True})

    async def create(self, request):
        body = await request.json()
        if is_openai := "input_file_id" in body:
            lines = [json.loads(line) for line in self.files[body["input_file_id"]].splitlines()]
            assert {(line["method"], line["url"]) for line in lines} == {("POST", body["endpoint"])}
            if self.is_azure and body["input_file_id"] not in self.checked:
                return refusal(400, "The file is not processed yet")
            if self.is_azure and len(lines) > self.most_queued:
                return refusal(400, "Enqueued token limit reached", code="token_limit_exceeded")
        else:
            lines = body.pop("requests")
            self.sizes.append(request.content_length)
            assert request.headers["anthropic-version"]
        return web.json_response(self._shown(self.add(lines, is_openai, body)))

    def add(self, lines, is_openai, about=None):
        name, results = f"batch_{len(self.batches)}", []
        assert len({line["custom_id"] for line in lines}) == len(lines)
        is_refused = len(lines) > self.most_queued
        for line in [] if is_refused else reversed(lines):
            fate = self.fate(line["custom_id"])
            self.bought[line["custom_id"]] += fate == "ok"
            answer = self.answer(Seen("", {}, line.get("body") or line["params"], 0))
            results += (
                []
                if fate == "missing"
                else [(fate, {"custom_id": line["custom_id"], **_result(fate, answer, is_openai)})]
            )
        for file, fates in {
            name: ("ok",) if is_openai else ("ok", "expired", "failed"),
            f"{name}-errors": ("expired", "failed"),
        }.items():
            self.files[file] = "".join(json.dumps(line) + "\n" for fate, line in results if fate in fates).encode()
        self.batches[name] = {
            "is_openai": is_openai,
            "at": time.time(),
            "size": len(lines),
            "is_refused": is_refused,
            "about": about,
        }
        return name

    def _shown(self, name):
        batch = self.batches[name]
        if batch["is_openai"]:
            shown = {
                "id": name,
                "object": "batch",
                "created_at": int(batch["at"]),
                "status": "in_progress",
                **batch["about"],
            }
            if batch["is_refused"]:
                return {
                    **shown,
                    "status": "failed",
                    "errors": {"data": [{"code": "token_limit_exceeded", "message": "full"}]},
                }
            files = {"output_file_id": name, "error_file_id": f"{name}-errors"}
            ended = {"status": "completed", **{key: file if self.files[file] else None for key, file in files.items()}}
            ended |= {"status": "cancelled"} if self.is_cancelled else {}
            return shown if self.is_held else {**shown, **ended}
        at = datetime.fromtimestamp(batch["at"], UTC).isoformat().replace("+00:00", "Z")
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        return {
            "id": name,
            "type": "message_batch",
            "created_at": at,
            "expires_at": at,
            "cancel_initiated_at": at if self.is_cancelled else None,
            "processing_status": "in_progress" if self.is_held else "ended",
            "request_counts": {**counts, "processing" if self.is_held else "succeeded": batch["size"]},
            "results_url": None if self.is_held else f"{self.address}/v1/messages/batches/{name}/results",
        }

    async def list(self, request):
        """Two to a page, the newest first."""
        names = [
            name for name, batch in reversed(self.batches.items()) if batch["is_openai"] != ("messages" in request.path)
        ]
        after = request.query.get("after") or request.query.get("after_id")
        names = names[names.index(after) + 1 :] if after else names
        page = [self._shown(name) for name in names[:2]]
        return web.json_response(
            {"data": page, "has_more": len(names) > 2, "last_id": page[-1]["id"] if page else None}
        )

    async def poll(self, request):
        name = request.match_info["id"]
        return web.json_response(self._shown(name)) if name in self.batches else refusal(404)

    async def download(self, request):
        return web.Response(body=self.files[request.match_info["id"]], content_type="application/binary")


def _result(fate, answer, is_openai):
    if is_openai:
        responses = {
            "ok": {"status_code": 200, "body": completion(answer) if isinstance(answer, str) else answer},
            "failed": {"status_code": 500, "body": {"error": {"message": "oops"}}},
        }
        return {"response": responses.get(fate), "error": None if fate in responses else {"code": "batch_expired"}}
    results = {
        "ok": {"type": "succeeded", "message": message(answer)},
        "failed": {"type": "errored", "error": {"type": "error", "error": {"type": "api_error", "message": "oops"}}},
    }
    return {"result": results.get(fate, {"type": "expired"})}
