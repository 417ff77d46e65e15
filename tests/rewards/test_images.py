"""Rewards for image trainers: tensors, the client, /compute, other servers as judges, and weighted sums."""

import base64
import gc
import json
import shutil
import signal
import subprocess
import sys
import urllib.request
import weakref

import numpy as np
import PIL.Image
import pytest
from aiohttp import web

import judgelake
from judgelake import JudgelakeError, client
from tests.rewards.test_serve import post
from tests.support.project import ROOT, Project, picture, unavailable
from tests.support.servers import Server

RULES = """
import io
import PIL.Image

def red(prompt, response):
    return PIL.Image.open(io.BytesIO(response.images[0].data)).convert("RGB").getpixel((0, 0))[0]

def sources(prompt, response):
    return None if "fail" in prompt.text else len(prompt.images)
"""
SETTINGS = '[judges.mix]\nkind = "sum"\nmembers = { red = 1.0, sources = 1000.0 }\n'
FLOW_GRPO = """
import importlib.util, json, sys
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from client import Client

assert sys.version_info[:2] == (3, 10) and not importlib.util.find_spec("judgelake")
client = Client(sys.argv[1])

def step(thread):
    images = np.stack([np.full((3, 8, 8), (10 * thread + n) / 255, np.float32) for n in range(4)])
    return client.flow_grpo(images, [f"scene {thread}"] * 4, [{"tag": "colour"}] * 4)

print(json.dumps(list(ThreadPoolExecutor(8).map(step, range(8)))))
"""


def with_rules(project):
    project.write("workspace/rules.py", RULES)
    rules = {name: {"kind": "python", "callable": f"rules:{name}", "mode": "pointwise"} for name in ("red", "sources")}
    project.configure({name: {**rule, "price_per_call": 0.01} for name, rule in rules.items()}, SETTINGS)
    return project


@pytest.fixture(scope="module")
def mix(tmp_path_factory):
    project = with_rules(Project(tmp_path_factory.mktemp("mix")))
    process = project.spawn("serve", "--judge", "mix", "--port", 0, "--record", "run", stderr=subprocess.DEVNULL)
    project.url = process.stdout.readline().strip()
    yield project
    process.send_signal(signal.SIGINT)
    process.wait(30)


def test_a_picture_is_the_same_call_however_it_came(project):
    torch = pytest.importorskip("torch")
    pixels = np.random.default_rng(0).choice(np.array([0, 255], np.uint8), (6, 5, 3))
    tensor = torch.from_numpy(pixels).permute(2, 0, 1)
    forms = [pixels, pixels / 255, tensor, (tensor / 255).bfloat16(), PIL.Image.fromarray(pixels)]
    with judgelake.load_judge("red", with_rules(project).root) as judge:
        assert [judge.score(["q"], [form]) for form in forms] == [[pixels[0, 0, 0]]] * 5
        assert judge.score(["q", "q"], torch.stack([tensor, tensor])) == [pixels[0, 0, 0]] * 2
        wrong = {"from 0 to 1": pixels / 255 - 0.5, "NaN": pixels * np.nan, "shape": np.zeros((3, 8, 3), np.uint8)}
        for message, array in wrong.items():
            with pytest.raises(JudgelakeError, match=message):
                judge.score(["q"], [array])
    assert project.count("lake.calls") == 1


@pytest.mark.parametrize("record", [None, "run"])
def test_a_batch_of_pictures_is_let_go_once_it_is_scored(project, record):
    """On a GPU, a batch that waited for the collector of garbage would take the trainer's memory."""
    with judgelake.load_judge("red", with_rules(project).root, record=record) as judge:
        judge.reward(["q"], np.zeros((1, 8, 8, 3)))
        images = np.ones((2, 8, 8, 3))
        held = weakref.ref(images)
        gc.disable()
        try:
            assert judge.reward(["q", "q"], images) == [255, 255]
            del images
            # The next step ends whatever the last one was still doing.
            judge.reward(["q"], np.zeros((1, 8, 8, 3)))
            assert held() is None
        finally:
            gc.enable()


def test_a_sum_fails_with_any_member_and_logs_each(project):
    logged, images = {}, [np.full((8, 8, 3), value, np.uint8) for value in (10, 30, 50)]
    with judgelake.load_judge("mix", with_rules(project).root) as judge:
        assert judge.score(["a", "a", "fail"], images) == [10, 30, None]
        judge.reward(["a", "a"], images[:2], log_metric=logged.__setitem__)
    assert sorted(value for name, value in logged.items() if "red" in name or "sources" in name) == [0, 20]


@pytest.mark.xdist_group("mix")
def test_flow_grpo_on_python_3_10_from_eight_threads(mix, tmp_path):
    if not (python := ROOT / ".venv/trainer/bin/python").exists():
        unavailable("there is no Python 3.10; `make trainer` fetches one")
    shutil.copy(client.__file__, tmp_path)
    done = subprocess.run([python, "-E", "-c", FLOW_GRPO, mix.url], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for thread, (rewards, members) in enumerate(json.loads(done.stdout)):
        assert rewards == members["red"] == [10 * thread + n for n in range(4)] and members["sources"] == [0] * 4


@pytest.mark.xdist_group("mix")
def test_flow_factorys_edits_and_one_workspace_as_the_judge_of_another(mix, project):
    assert urllib.request.urlopen(f"{mix.url}/health").status == 200
    dark, light = (base64.b64encode(picture((red, 0, 0))).decode() for red in (100, 200))
    body = {"prompt": ["edit", "edit"], "image": [dark, light], "condition_images": [[dark], [dark]], "video": None}
    assert post(mix.url, "compute", body)[1]["rewards"] == [1100, 1200]
    assert post(mix.url, "compute", {**body, "image": [dark]})[0] == 400

    project.configure({"far": {"kind": "http", "base_url": mix.url}})
    with judgelake.load_judge("far", project.root) as judge:
        assert judge.score(["one", "fail"], [picture((7, 0, 0))] * 2) == [7, None]


class Faulty(Server):
    def routes(self):
        async def compute(request):
            prompts = (await request.json())["prompt"]
            self.sizes.append(len(prompts))
            rewards = [float("nan") if prompt == "nan" else 1 for prompt in prompts if prompt != "lost"]
            return web.Response(text=json.dumps({"rewards": rewards}), content_type="application/json")

        self.sizes = []
        return [web.post("/compute", compute)]


def test_a_reward_server_gets_batches_and_its_faults_lose_nothing(project, caplog):
    server = Faulty()
    project.configure({"far": {"kind": "http", "base_url": server.address, "max_retries": 0}})
    with judgelake.load_judge("far", project.root) as judge:
        prompts = [*map(str, range(39)), "nan"]
        assert judge.score(prompts, ["text"] * 40) == [1] * 39 + [None] and len(server.sizes) < 10
        asked = sum(server.sizes)
        assert judge.score(["lost", "0"], ["text"] * 2) == [None, 1] and sum(server.sizes) == asked + 1
    server.close()
    assert "0 rewards for 1 items" in caplog.text


def test_the_example_server_wraps_siglip(project):
    pytest.importorskip("transformers")
    command = [sys.executable, ROOT / "docs/examples/reward_server.py", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            if not (address := process.stdout.readline().strip()):
                unavailable("SigLIP cannot be loaded")
            project.configure({"far": {"kind": "http", "base_url": address}})
            with judgelake.load_judge("far", project.root) as judge:
                red, blue = judge.score(["a plain red image"] * 2, [picture("red"), picture("blue")])
        finally:
            process.kill()
    assert red > blue
