"""Each provider's client against a loopback server, without Ray or a lake."""

import asyncio
import base64
import json
import socketserver
import threading
import time
from dataclasses import replace
from email.utils import formatdate

import numpy as np
import PIL.Image
import pytest
from aiohttp import web

from judgelake import Content, Image, Text
from judgelake.content import Turn, flattened
from judgelake.judges.config import Site
from judgelake.judges.protocol import CallFailed, JudgeInput, Reply
from judgelake.judges.registry import KINDS
from judgelake.judges.rubric import Question
from judgelake.judges.structured import reply_schema
from judgelake.material import images
from tests.support.project import picture
from tests.support.servers import completion, refusal

JPEG = picture(kind="JPEG")
MESSAGE = Content([Text("before"), Image("hash", data=JPEG), Text("after")])
PLAIN = JudgeInput("pairwise", MESSAGE, sample=2)


def call(server, kind, answer, request=PLAIN, **settings):
    server.answer = lambda seen: answer() if callable(answer) else answer
    url = server.address + "/v1" * (kind in ("openai", "vllm-reward"))
    config = KINDS[kind](**{"kind": kind, "model": "m", "base_url": url, **settings})

    async def once():
        backend = config.open(Site("the-key"))
        try:
            return await backend.call(request)
        except CallFailed as failed:
            return failed
        finally:
            await backend.close()

    return asyncio.run(once())


def test_openai_sends_only_what_is_configured(server):
    reply = call(server, "openai", completion("[[A]]", reasoning="hm"))
    [seen] = server.seen
    assert (seen.path, seen.headers["Authorization"], set(seen.body)) == (
        "/v1/chat/completions",
        "Bearer the-key",
        {"model", "messages"},
    )
    assert [part["type"] for part in seen.parts] == ["text", "image_url", "text"]
    assert seen.images == ["data:image/jpeg;base64," + base64.b64encode(JPEG).decode()]
    assert reply == Reply("[[A]]", thinking="hm", input_tokens=1000, output_tokens=100, served_model="served")
    reply = call(server, "openai", "A", temperature=0, seed=10, max_completion_tokens=5, max_image_side=16)
    assert {key: server.seen[1].body[key] for key in set(server.seen[1].body) - set(seen.body)} == {
        "temperature": 0,
        "seed": 12,
        "max_completion_tokens": 5,
    }
    assert reply.conversions == ("image 1: downscaled from 32x24 to 16x12, saved as JPEG",)


@pytest.fixture
def proxy():
    """Refuses every tunnel, and keeps what it was sent."""

    class Refusing(socketserver.StreamRequestHandler):
        def handle(self):
            while line := self.rfile.readline().strip():
                self.server.heard.append(line.decode())
            self.wfile.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Refusing) as started:
        started.heard = []
        threading.Thread(target=started.serve_forever, args=(0.01,), daemon=True).start()
        yield started
        started.shutdown()


@pytest.mark.parametrize("login", ["", "me:proxy-password@"])
@pytest.mark.parametrize("kind", ["openai", "anthropic", "gemini"])
def test_a_proxy_never_sees_the_key_and_its_password_is_never_shown(server, proxy, monkeypatch, kind, login):
    for name in ("no_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    for name in ("https_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, f"http://{login}127.0.0.1:{proxy.server_address[1]}")
    # 127.0.0.1 is never sent through a proxy.
    failed = call(server, kind, "A", base_url=f"https://127.0.0.2:{server.port}")
    assert proxy.heard[0].startswith("CONNECT 127.0.0.2") and "the-key" not in str(proxy.heard)
    assert failed.cause == "connection" and "proxy-password" not in str(failed)


def anthropic_message(stop="end_turn"):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 200, "cache_creation_input_tokens": 30, "output_tokens": 7}
    content = [{"type": "thinking", "thinking": "hm", "signature": "s"}, {"type": "text", "text": "[[B]]"}]
    return {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": "served",
        "content": content,
        "stop_reason": stop,
        "usage": usage,
    }


def gemini_result(finish="STOP"):
    parts = [{"text": "[[A]]", "thought": True}, {"text": "[[B]]"}]
    usage = {"promptTokenCount": 50, "candidatesTokenCount": 5, "thoughtsTokenCount": 20}
    return {
        "candidates": [{"content": {"parts": parts}, "finishReason": finish}],
        "usageMetadata": usage,
        "modelVersion": "served",
    }


def test_anthropic(server):
    reply = call(server, "anthropic", anthropic_message(), max_tokens=50_000)
    [seen] = server.seen
    assert (seen.path, set(seen.body)) == ("/v1/messages", {"model", "messages", "max_tokens"})
    assert base64.b64decode(seen.parts[1]["source"]["data"]) == JPEG
    assert (reply.text, reply.thinking, reply.input_tokens, reply.output_tokens) == ("[[B]]", "hm", 240, 7)
    wide = Image("wide", data=picture(size=(2400, 30)))
    for count, converted in ((20, 0), (21, 21)):
        assert (
            len(
                call(
                    server, "anthropic", anthropic_message(), JudgeInput("pairwise", Content([wide] * count))
                ).conversions
            )
            == converted
        )


def test_gemini(server):
    reply = call(server, "gemini", gemini_result())
    [seen] = server.seen
    assert seen.path.endswith("/models/m:generateContent") and not seen.body.get("generationConfig")
    assert base64.urlsafe_b64decode(seen.body["contents"][0]["parts"][1]["inlineData"]["data"]) == JPEG
    assert (reply.text, reply.thinking, reply.output_tokens, reply.served_model) == ("[[B]]", "[[A]]", 25, "served")
    gif = JudgeInput("pairwise", Content([Image("gif", data=picture(kind="GIF"))]))
    assert call(server, "gemini", gemini_result(), gif).conversions == (
        "image 1: converted from image/gif, saved as PNG",
    )


def test_vllm_rewards(server):
    request = JudgeInput("pointwise", Content([Text("q")]), (Content([Text("Step 1: a\nStep 2: b")]),))
    reply = call(
        server, "vllm-reward", {"data": [{"probs": [-3.5]}], "usage": {"prompt_tokens": 9}}, request, max_length=9
    )
    assert (server.seen[0].path, server.seen[0].body["use_activation"]) == ("/classify", False)
    assert (json.loads(reply.text), reply.input_truncated) == ({"scores": {"overall": -3.5}}, True)
    reply = call(server, "vllm-reward", {"data": [{"data": [[0.1, 0.9], [0.6, 0.4]]}]}, request, step_tag="<t>")
    body = server.seen[1].body
    assert (server.seen[1].path, body["task"], body["messages"][1]["content"]) == (
        "/pooling",
        "token_classify",
        "Step 1: a<t>Step 2: b<t>",
    )
    assert json.loads(reply.text) == {"scores": {"overall": [0.9, 0.4]}}


@pytest.mark.parametrize(
    ("kind", "answer", "outcome"),
    [
        ("openai", completion('{"better_response": "A"}', "length"), "truncated"),
        ("openai", completion(None, "content_filter"), "refused"),
        ("openai", completion(None, refusal="no"), "refused"),
        ("openai", completion(None), "ok"),
        ("openai", {"choices": [{"finish_reason": "content_filter"}]}, "refused"),
        ("openai", lambda: refusal(400, code="invalid_prompt"), "refused"),
        ("openai", lambda: refusal(403, code=403, metadata={"reasons": ["violence"]}), "refused"),
        ("anthropic", lambda: refusal(400, "Output blocked by content filtering policy"), "refused"),
        ("openai", completion("half an emoji \ud83d"), "ok"),
        ("anthropic", anthropic_message("max_tokens"), "truncated"),
        ("anthropic", anthropic_message("refusal"), "refused"),
        ("gemini", gemini_result("MAX_TOKENS"), "truncated"),
        ("gemini", gemini_result("IMAGE_SAFETY"), "refused"),
        ("gemini", {"promptFeedback": {"blockReason": "SAFETY"}}, "refused"),
    ],
)
def test_the_outcome_is_decided_before_the_text_is_read(server, kind, answer, outcome):
    ended = call(server, kind, answer)
    assert (ended.cause if isinstance(ended, CallFailed) else ended.outcome) == outcome


def quota(identifier):
    details = [{"violations": [{"quotaId": identifier}]}, {"retryDelay": "53s"}]
    return refusal(429, "You exceeded your current quota", code=429, details=details)


@pytest.mark.parametrize(
    ("kind", "answer", "cause", "wait"),
    [
        ("openai", lambda: refusal(429, headers={"Retry-After": "7"}, code="rate_limit_exceeded"), "rate_limit", 7),
        ("openai", lambda: refusal(429, headers={"retry-after-ms": "7000", "Retry-After": "1"}), "rate_limit", 7),
        (
            "openai",
            lambda: refusal(503, headers={"Retry-After": formatdate(time.time() + 60, usegmt=True)}),
            "server",
            60,
        ),
        ("openai", lambda: refusal(429, type="insufficient_quota"), "quota", None),
        ("openai", lambda: refusal(429, code="project_spend_limit_exceeded"), "quota", None),
        ("openai", lambda: refusal(429, code="api_key_spend_limit_exceeded"), "quota", None),
        ("openai", lambda: refusal(429, type="exceeded_current_quota_error"), "quota", None),
        ("openai", lambda: refusal(429, "Request too large for m", code="rate_limit_exceeded"), "too_large", None),
        ("openai", {"choices": [{"message": {"content": ""}}], "usage": {"prompt_tokens": 0}}, "server", None),
        ("openai", lambda: web.Response(body=b" " * 17 * 2**20), "reply_too_large", None),
        ("openai", lambda: refusal(401), "credentials", None),
        ("openai", lambda: refusal(400, code="unsupported_parameter", param="max_tokens"), "parameter", None),
        ("openai", lambda: refusal(400, code="context_length_exceeded"), "too_large", None),
        ("openai", lambda: refusal(500, headers={"x-should-retry": "false"}), "request", None),
        ("openai", lambda: web.Response(status=502, text="<html>"), "server", None),
        ("openai", lambda: refusal(200, code=402), "quota", None),
        ("openai", None, "connection", None),
        ("anthropic", lambda: refusal(529, type="overloaded_error"), "server", None),
        ("anthropic", lambda: refusal(429, headers={"retry-after": "7"}), "rate_limit", 7),
        ("anthropic", lambda: refusal(429, details={"error_code": "enforced_spend_limit_reached"}), "quota", None),
        ("anthropic", lambda: refusal(400, "You have reached your specified API usage limits."), "quota", None),
        ("anthropic", None, "connection", None),
        ("gemini", lambda: quota("RequestsPerMinute"), "rate_limit", 53),
        ("gemini", lambda: quota("RequestsPerDay"), "quota", 53),
        ("gemini", lambda: refusal(400, code=400, details=[{"reason": "API_KEY_INVALID"}]), "credentials", None),
        ("gemini", None, "connection", None),
    ],
)
def test_failures_are_classified_and_not_retried_by_the_client(server, kind, answer, cause, wait):
    failed = call(server, kind, answer)
    assert (failed.cause, failed.retry_after, len(server.seen)) == (cause, wait and pytest.approx(wait, abs=3), 1)


@pytest.mark.parametrize("kind", ["openai", "anthropic", "gemini"])
def test_timeouts(server, kind):
    server.delay = 2
    assert call(server, kind, "late", timeout=0.2).cause == "timeout"


def test_prices():
    def cost(**settings):
        return KINDS["openai"](kind="openai", **settings).cost(Reply("", input_tokens=1_000_000, output_tokens=500_000))

    own_server = {"model": "gpt-4.1", "base_url": "http://127.0.0.1:1/v1"}
    # OpenAI lists GPT-4.1 at $2 and $8 per million tokens.
    assert cost(model="gpt-4.1") == cost(**own_server, price_provider="openai") == 6
    assert cost(**own_server) is None and cost(model="no-such-model") is None
    assert cost(**own_server, input_price=1, output_price=4) == 3


@pytest.mark.parametrize(
    ("usage", "counted"),
    [
        ({"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 1000}, (90, 910, None)),
        (
            {"prompt_tokens": 90, "completion_tokens": 10, "prompt_tokens_details": {"cache_write_tokens": 50}},
            (90, 10, 50),
        ),
        ({"prompt_tokens": 0, "completion_tokens": 0}, (None, None, None)),
        ({"prompt_tokens": -1, "completion_tokens": -1}, (None, None, None)),
        ({"prompt_tokens": 10**400, "completion_tokens": 1}, (None, None, None)),
        ({"prompt_tokens": "many", "completion_tokens": True}, (None, None, None)),
    ],
)
def test_usage_that_cannot_be_true_is_unknown(server, usage, counted):
    reply = call(server, "openai", {**completion("A"), "usage": usage})
    assert (reply.input_tokens, reply.output_tokens, reply.cache_write_tokens) == counted


def test_tiers_batches_and_long_caches_have_their_own_prices(server):
    gpt, claude = (
        KINDS[kind](kind=kind, model=m) for kind, m in (("openai", "gpt-4.1"), ("anthropic", "claude-sonnet-4-5"))
    )
    # Per million tokens, the vendors list $3.50 and $14 for priority, and $6 for a write that is kept for an hour.
    priority = call(server, "openai", {**completion("A"), "service_tier": "priority"})
    assert gpt.cost(priority) == pytest.approx((1000 * 3.5 + 100 * 14) / 1e6)
    cached = Reply("", input_tokens=1000, output_tokens=100, cache_read_tokens=500)
    assert gpt.cost(cached, is_batch=True) == pytest.approx((500 * 1 + 500 * 0.5 + 100 * 4) / 1e6)
    message = anthropic_message()
    message["usage"]["cache_creation"] = {"ephemeral_1h_input_tokens": 30}
    assert claude.cost(call(server, "anthropic", message)) == pytest.approx((30 + 60 + 30 * 6 + 7 * 15) / 1e6)
    assert claude.price().at_most(300_000, 1000) == pytest.approx((300_000 * 7.5 + 1000 * 22.5) / 1e6)


@pytest.mark.parametrize("url", ["http://localhost:/v1", "http:///v1", "http://:8000/v1", "http://host:port"])
def test_an_address_needs_a_host_and_a_whole_port(url):
    with pytest.raises(ValueError, match=r"must (name a host|have a port)"):
        KINDS["openai"](kind="openai", model="m", base_url=url)


def test_a_spent_budget_in_a_batch_of_anthropics():
    api = KINDS["anthropic"](kind="anthropic", model="m").batches(Site("key"))
    problem = {"type": "rate_limit_error", "message": "no", "details": {"error_code": "enforced_spend_limit_reached"}}
    with pytest.raises(CallFailed) as failed:
        api.reply({"result": {"type": "errored", "error": {"type": "error", "error": problem}}})
    assert failed.value.cause == "quota"


def test_a_prompt_that_the_server_cut_is_marked(server):
    long = JudgeInput("pairwise", Content([Text("word " * 9000)]))
    for tokens, was_cut in ((4096, True), (9000, False)):
        answer = {**completion("A"), "usage": {"prompt_tokens": tokens, "completion_tokens": 1}}
        assert call(server, "openai", answer, long).input_truncated == was_cut


def test_a_served_reward_model_gets_real_turns_keeps_the_response_and_may_be_a_token_classifier(server):
    prompt = flattened([Turn(role, Content([Text(role)])) for role in ("user", "assistant", "user")])

    def answer():
        return refusal(404) if server.seen[-1].path == "/classify" else {"data": [{"data": [[0.1], [2.5]]}]}

    reply = call(server, "vllm-reward", answer, JudgeInput("pointwise", prompt, (Content([Text("r")]),)), max_length=9)
    body = server.seen[-1].body
    assert json.loads(reply.text) == {"scores": {"overall": 2.5}} and body["truncation_side"] == "left"
    assert [message["role"] for message in body["messages"]] == ["user", "assistant"] * 2


def test_addresses_are_advised_by_kind(server):
    call(server, "gemini", gemini_result())
    assert server.seen[0].path.startswith("/v1beta/")
    cures = {kind: KINDS[kind](kind=kind, model="m").cure("not_found") for kind in ("openai", "anthropic", "gemini")}
    assert ["no /v1" in cure for cure in cures.values()] == [False, True, True]
    with pytest.raises(ValueError, match="/openai/v1"):
        KINDS["openai"](kind="openai", model="m", base_url="https://r.example/openai?api-version=1")


@pytest.mark.parametrize(
    ("kind", "answer"), [("openai", "A"), ("anthropic", anthropic_message()), ("gemini", gemini_result())]
)
def test_a_system_prompt_and_a_schema_are_sent(server, kind, answer):
    schema = {"type": "object", "properties": {"better_response": {"type": "string"}}, "required": ["better_response"]}
    call(server, kind, answer, replace(PLAIN, schema=schema), system="Be strict.", structured_output=True)
    sent = json.dumps(server.seen[0].body)
    assert "Be strict." in sent and '"better_response"' in sent


@pytest.mark.parametrize(
    ("kind", "answer", "expected"),
    [
        ("openai", lambda: refusal(400, "too big", type="exceed_context_size_error", code=400), "too_large"),
        ("openai", lambda: refusal(429, "over", type="budget_exceeded", code="429"), "quota"),
        ("openai", lambda: refusal(400, "over", type="budget_exceeded", code="400"), "quota"),
        ("openai", lambda: refusal(400, code="cyber_policy"), "refused"),
        ("openai", lambda: refusal(400, code="bio_policy"), "refused"),
        ("openai", lambda: refusal(400, "litellm.ContentPolicyViolationError: no", code="400"), "refused"),
        ("openai", completion("[[A]]", "model_length"), "truncated"),
        ("openai", completion("[[A]]", "insufficient_system_resource"), "server"),
        ("gemini", gemini_result("MALFORMED_RESPONSE"), "server"),
        ("gemini", gemini_result("PUP_LIMITED_DISABLED"), "credentials"),
    ],
)
def test_what_gateways_and_smaller_providers_send(server, kind, answer, expected):
    ended = call(server, kind, answer)
    assert (ended.cause if isinstance(ended, CallFailed) else ended.outcome) == expected


def test_anthropics_effort_goes_with_the_schema(server):
    asked = replace(PLAIN, schema={"type": "object"})
    call(server, "anthropic", anthropic_message(), asked, extra_body={"output_config": {"effort": "low"}})
    assert set(server.seen[0].body["output_config"]) == {"effort", "format"}


@pytest.mark.parametrize(("tier", "is_known"), [("flex", False), ("priority", True), ("auto", True)])
def test_a_service_tier_has_a_price_only_if_the_list_has_one(tier, is_known):
    config = KINDS["openai"](kind="openai", model="gpt-4.1", extra_body={"service_tier": tier})
    assert (config.price() is not None) == is_known


@pytest.mark.parametrize(("scale", "count"), [((1, 5), 5), ((0, 100), 101), ((0, 1), 11), ((-500, 500), 101)])
def test_a_structured_score_is_held_to_its_scale(scale, count):
    allowed = reply_schema(Question(mode="pointwise", scale=scale), None)["properties"]["score"]["enum"]
    assert (allowed[0], allowed[-1], len(allowed)) == (*scale, count)


@pytest.mark.parametrize(("kind", "step"), [("<u2", 257), (">u2", 257), ("<i4", 257), ("<i4", 1)])
def test_deep_greys_in_memory_keep_their_greys(kind, step):
    ramp = PIL.Image.fromarray((np.arange(256)[None] * step).astype(kind))
    assert len(np.unique(images.upright(images.encoded(ramp)))) == 256
