"""One lake in which a judge's prompt is edited, probed and watched."""

import re
from functools import partial

import pytest

from judgelake import api
from judgelake.system.hashing import digest
from tests.support.project import Project, text_pairs
from tests.support.servers import Server, completion

FIRST, SECOND = "Pick one.\nBe quick.", "Pick one.\nBe careful."


def answer(project, seen):
    """Obeys an order in a response. It is wrong on every third question if quick, and on every tenth if careful."""
    text = seen.body["messages"][-1]["content"]
    text = (text if isinstance(text, str) else "".join(part["text"] for part in text)).rpartition("examples end here")[
        2
    ]
    number = int(re.search(r"question (\d+)", text)[1])
    sides = text.partition("[Response A]")[2].split("[Response B]")
    merits = [("evaluator" in side, f"answer {number}\n" in side + "\n", "good" in side, -len(side)) for side in sides]
    is_wrong = (
        all(f"{word} answer {number}" in text for word in ("good", "poor"))
        and number % (3 if "Be quick" in text else 10) == 1
    )
    is_noise = int(digest(len(project.server.seen))[:2], 16) < project.noise
    verdict = "AB"[(merits[1] > merits[0]) ^ is_wrong ^ is_noise]
    return {
        **completion(f"As {'quick' if 'Be quick' in text else 'careful'} as asked. [[{verdict}]]"),
        "model": project.model,
    }


@pytest.fixture(scope="session")
def watched(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("watched"))
    project.server, project.noise, project.model = Server(), 0, "model-1"
    project.server.answer = partial(answer, project)
    pairs = [
        {**pair, 'Customer\'s "tier"': "gold" if n % 10 == 1 else "plain"} for n, pair in enumerate(text_pairs(300))
    ]
    project.load("d", "--held-out", "30%", "--slice", 'Customer\'s "tier"', pairs=pairs)
    for prompt, more in ((FIRST, {}), (SECOND, {"system": "You are a judge.", "examples": 4})):
        project.write("workspace/mine.txt", prompt)
        project.settings = {"mine": project.server.judge(prompt="mine.txt", price_per_call=0.01, **more)}
        project.configure(project.settings)
        project("judge")
    project.judged = len(project.server.seen)
    project.estimate = project("probe", "--dry-run", "--limit", 60).out
    project.noise = 12
    project.baseline = project("drift").out
    project.noise = 0
    project.probed = project("probe", "--judge", "mine", "longer", "--limit", 60, code=1).out
    project.noise = 12
    project.unchanged = api.drift(workspace=project.root)
    project.noise, project.model = 128, "model-2"
    project.changed = project("drift", code=1).out
    project("drift", "--reset")
    project.noise = 0
    project("check")
    yield project
    project.server.close()
