"""`judgelake serve`, its client, and the contracts of verl and OpenRLHF."""

import asyncio
import http.client
import json
import pickle
import signal
import subprocess
import urllib.error
import urllib.request
from urllib.parse import urlsplit

import numpy as np
import PIL.Image
import pytest

import judgelake
from judgelake import JudgelakeError
from judgelake.rewards import openrlhf
from judgelake.verl import compute_score
from tests.rewards.test_training import by_length, by_number
from tests.support.project import Project, free_port, picture, wait_until
from tests.support.servers import Server

CHATML = "<|im_start|>user\nHow many?<|im_end|>\n<|im_start|>assistant\n"


@pytest.fixture(scope="module")
def serving(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("serving"))
    project.server = server = Server()
    server.answer = lambda seen: (by_length if "[Response A]" in seen.text else by_number)(seen)
    project.configure({"score": server.judge(mode="pointwise"), "pair": server.judge(price_per_call=1)})
    flags = {"score": ["--token", "s3 cret"], "pair": ["--max-cost", 14]}
    started = {
        name: project.spawn("serve", "--judge", name, "--port", 0, *more, stderr=subprocess.DEVNULL)
        for name, more in flags.items()
    }
    project.urls = {name: process.stdout.readline().strip() for name, process in started.items()}
    assert "cret" not in project.urls["score"]
    project.urls["score"] += "/?token=s3%20cret"
    yield project
    for process in started.values():
        process.send_signal(signal.SIGINT)
    assert [process.wait(30) for process in started.values()] == [130, 130]
    server.close()


def post(url, route, body, **headers):
    address, _, query = url.partition("/?")
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    request = urllib.request.Request(
        f"{address}/{route}?{query}", data, {"Content-Type": "application/json", **headers}
    )
    try:
        return 200, json.load(urllib.request.urlopen(request))
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def test_a_client_makes_the_calls_that_a_loaded_judge_makes(serving, tmp_path):
    PIL.Image.new("RGB", (8, 8), "red").save(tmp_path / "red.png")
    prompts = [[{"role": "system", "content": "Be fair."}, {"role": "user", "content": "How red?"}]] * 3
    columns = {"prompts": prompts, "completions": ["3", "9", "?"], "image": [tmp_path / "red.png"] * 3}
    with judgelake.load_judge(serving.urls["score"], on_failure="group_mean", image_root=tmp_path) as client:
        assert client.reward(**columns) == [3, 9, 6] and (client.reward.__name__, client.unusable) == ("score", 1)
        assert pickle.loads(pickle.dumps(client)).grade(["q"], ["2"]) == [{"overall": 2}]
    paid = len(serving.server.seen)
    with judgelake.load_judge("score", serving.root, image_root=tmp_path) as own:
        assert own.reward(**columns) == [3, 9, 3] and len(serving.server.seen) == paid


def test_clients_share_one_budget_and_one_cache(serving):
    url, group = serving.urls["pair"], {"prompts": ["q"] * 4, "completions": ["a", "bb", "ccc", "dddd"]}
    with judgelake.load_judge(url) as one, judgelake.load_judge(url) as other:

        async def together():
            return await asyncio.gather(one.areward(**group), other.areward(**group))

        assert asyncio.run(together()) == [pytest.approx([0, 1 / 3, 2 / 3, 1])] * 2 and other.spent == 12
        assert post(url, "reward", group)[1] == {"rewards": pytest.approx([0, 1 / 3, 2 / 3, 1])}
        meeting = {"query": [f"{CHATML}a long one<|im_end|>"], "prompts": [CHATML], "labels": ["short"]}
        assert post(url, "get_reward", meeting)[1]["rewards"] == [1]
        assert post(url, "get_reward", {**meeting, "labels": [None]})[0] == 400
        with pytest.raises(JudgelakeError, match=r"\$14 is spent"):
            other.compare(["new"], ["a"], ["bb"])


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"{", "not JSON"),
        ([], "JSON object"),
        ({"prompts": ["q"]}, 'needs \\"completions\\"'),
        ({"prompts": ["q"], "completions": ["1", "2"]}, "1 prompts and 2 completions"),
        ({"prompts": ["q"], "completions": [None]}, "item 0: its response is missing"),
        ({"prompts": [[{"role": "user"}]], "completions": ["1"]}, "a message with no"),
        ({"prompts": ["q"], "completions": ["1"], "system": "one for all"}, "system must be a list"),
        ({"prompts": ["q"], "completions": ["1"], "image": ["IMAGE"]}, "opens no files"),
        ({"prompts": ["q"], "completions": ["1"], "image": ["red.png"]}, "opens no files"),
        ({"prompts": ["q"], "completions": ["1"], "image": ["data:image/png;base64,AAAA"]}, "is not a PNG"),
    ],
)
def test_bad_input_gets_a_400_that_says_why(serving, tmp_path, body, reason):
    PIL.Image.new("RGB", (8, 8)).save(tmp_path / "own.png")
    data = body if isinstance(body, bytes) else json.dumps(body).replace("IMAGE", str(tmp_path / "own.png")).encode()
    status, text = post(serving.urls["score"], "reward", data)
    assert status == 400 and reason in text


def test_the_guard(serving):
    url, body = serving.urls["score"], {"prompts": ["q"], "completions": ["4"]}
    bare = url.partition("/?")[0]
    assert post(bare, "reward", body)[0] == post(bare, "reward", body, Authorization="Bearer no")[0] == 403
    assert post(bare, "reward", body, Authorization="Bearer s3 cret") == (200, {"rewards": [4]})
    assert post(url, "reward", body, Origin="http://elsewhere.invalid")[0] == 403
    assert post(url, "reward", body, **{"Content-Type": "text/plain"})[0] == 400
    connection = http.client.HTTPConnection(urlsplit(serving.urls["pair"]).netloc)
    connection.request("POST", "/reward", headers={"Content-Type": "application/json", "Content-Length": str(2**30)})
    refused = connection.getresponse()
    assert refused.status == 413 and b"64 MB" in refused.read()
    assert "--token" in serving("serve", "--judge", "score", "--host", "0.0.0.0", code=2).err
    with pytest.raises(JudgelakeError, match="needs a secret"):
        judgelake.load_judge(bare)


def test_openrlhf_gets_a_number_for_the_response_alone(serving):
    body = {"query": [f"{CHATML}8<|im_end|>", f"{CHATML}no number"], "prompts": [CHATML] * 2, "labels": [None, ""]}
    reply = post(serving.urls["score"], "get_reward", body)[1]
    assert reply == {"rewards": [8, 1], "scores": [pytest.approx(7 / 9), 0], "extra_logs": {"unusable": 0.5}}
    paid = len(serving.server.seen)
    assert post(serving.urls["score"], "reward", {"prompts": ["How many?"], "completions": ["8"]})[1] == {
        "rewards": [8]
    }
    assert len(serving.server.seen) == paid


@pytest.mark.parametrize(
    ("prompt", "ending"),
    [
        (CHATML, "<|im_end|>\n<|endoftext|>"),
        (
            "<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n\nHow many?<|eot_id|>"
            "<|start_header_id|>assistant<|end_header_id|>\n\n",
            "<|eot_id|>",
        ),
        ("<bos><start_of_turn>user\nHow many?<end_of_turn>\n<start_of_turn>model\n", "<end_of_turn><eos>"),
        ("<bos><|turn>user\nHow many?<turn|>\n<|turn>model\n", "<turn|>"),
        ("<s>[INST] How many? [/INST]", "</s>"),
        ("How many?", ""),
    ],
)
def test_chat_templates_come_off(prompt, ending):
    [asked], responses = openrlhf.split([f"{prompt}Two<|im_end|> or so{ending}"], [prompt])
    assert asked in ("How many?", [{"role": "user", "content": "How many?"}]) and responses == ["Two<|im_end|> or so"]


def test_verl_gets_a_number_for_one_response(serving):
    def call(text, extra_info, **settings):
        row = {"data_source": "d", "solution_str": text, "ground_truth": {"tests": []}, "extra_info": extra_info}
        return asyncio.run(compute_score(**row, judge=serving.urls["score"], reward_router_address=None, **settings))

    assert call("6", {"question": "q", "num_turns": None, "answer": "x"}) == {"score": 6, "unusable": 0}
    assert call("?", {"prompt": "q"}, on_failure=-5) == {"score": -5, "unusable": 1}
    with pytest.raises(JudgelakeError, match="extra_info"):
        call("6", {})


def test_openrlhfs_cut_prompts_unmarked_system_prompts_and_missing_images():
    long = CHATML.replace("How many?", "Count these. " * 50)
    assert openrlhf.split([f"{long[-100:]}Two"], [long])[1] == ["Two"]
    deepseek = "<｜begin▁of▁sentence｜>Be brief.<｜User｜>How many?<｜Assistant｜>"
    turns = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "How many?"}]
    assert openrlhf.split([f"{deepseek}Two<｜end▁of▁sentence｜>"], [deepseek]) == ([turns], ["Two"])
    with pytest.raises(JudgelakeError, match="sends no images"):
        openrlhf.split(["<image> What? A cat"], ["<image> What?"])


def test_verls_settings_references_and_pictures(project, serving, monkeypatch):
    def shown(prompt, response):
        return 10 * len(prompt.images) + len(response.images)

    def call(judge="f", **row):
        return asyncio.run(compute_score(**{"extra_info": {"prompt": "q"}, **row}, judge=judge))["score"]

    judgelake.load_judge("f", project.root, judges={"f": shown}).close()
    here = {"workspace": str(project.root), "record": "run"}
    assert call(solution_image=np.zeros((3, 8, 8), np.uint8), **here) == 1
    assert call(solution_image=np.arange(20 * 3 * 64).reshape(20, 3, 8, 8) % 251, **here) == 8
    assert call(solution_image=np.ones((3, 8, 8)), ground_truth="a cat", prompt_in="ground_truth", **here) == 1
    assert call(solution_str="a", extra_info={"prompt": "<image> q", "image": picture()}, **here) == 10
    wait_until(lambda: project.count("lake.scores where dataset = 'run'") == 4)
    for wrong, reason in (({"max_cots": 1}, "max_cost"), ({"extra_info": {"prompt": "<image> q"}}, "prompt_image")):
        with pytest.raises(JudgelakeError, match=reason):
            call(**wrong, **here)

    monkeypatch.setenv("JUDGELAKE_TOKEN", "s3 cret")
    assert call(serving.urls["score"].partition("/?")[0], solution_str="7") == 7
    project.configure({"pair": serving.server.judge()})
    for truth in (["short", "x"], {"target": ["short", "x"]}):
        assert call("pair", solution_str="a much longer one", ground_truth=truth, workspace=str(project.root)) == 1
        assert "short\nx" in serving.server.seen[-1].text


def test_a_client_that_leaves_stops_its_calls_and_another_judge_is_refused(project, server):
    server.answer, server.delay, port = by_number, 0.2, free_port()
    project.configure({name: server.judge(model=name, mode="pointwise", concurrency=2) for name in "ab"})
    with project.spawn("serve", "--judge", "a", "--port", port, stderr=subprocess.DEVNULL) as process:
        try:
            client = judgelake.load_judge(process.stdout.readline().strip())
            connection = http.client.HTTPConnection("127.0.0.1", port)
            body = {"prompts": [f"q{n}" for n in range(100)], "completions": ["1"] * 100}
            connection.request("POST", "/reward", json.dumps(body), {"Content-Type": "application/json"})
            wait_until(lambda: len(server.seen) >= 2)
            connection.close()
            # This would wait behind the rest of them.
            assert client.score(["last"], ["2"]) == [2] and project.count("lake.calls") == len(server.seen) < 20
        finally:
            process.kill()
    with project.spawn("serve", "--judge", "b", "--port", port, stderr=subprocess.DEVNULL) as process, client:
        try:
            process.stdout.readline()
            with pytest.raises(JudgelakeError, match=r'began with "a@.*now "b@'):
                client.score(["more"], ["2"])
        finally:
            process.kill()
