"""One lake of checkpoints and judges that a careless gate would pass."""

import json
import random
import re

import pytest

import judgelake
from tests.support.flawed import judged, without_verdict
from tests.support.project import Project, text_pairs
from tests.support.servers import Server, prefers_good

RUBRIC = """
[judges.rubric]
kind = "openai"
model = "m"
base_url = "%s/v1"
mode = "pointwise"
criteria.right = { text = "Is it right? Say pass or fail.", grammar = "pass-fail" }
criteria.polite = { text = "Is it polite? Say pass or fail.", grammar = "pass-fail" }
"""


def meetings(a, b, wins, count, start=0, **extra):
    labels = ["A" if number < wins else "B" for number in range(count)]
    pairs = zip(text_pairs(count, start, model_a=a, model_b=b, **extra), labels, strict=True)
    return [{**pair, "id": f"{a}/{b}/{pair['id']}", "label": label} for pair, label in pairs]


def responses(generator, values, column="correct", **extra):
    return [
        {"id": f"{generator}-{n}", "prompt": f"q{n}", "response": f"{generator} {n}", "generator": generator, **extra}
        | {column: value}
        for n, value in enumerate(values)
    ]


def scores(judge, rows, said, **extra):
    return [{"response_id": row["id"], "judge": judge, "score": said(n, row), **extra} for n, row in enumerate(rows)]


def _generators(project):
    level = meetings("new", "old", 100, 200, task="chat")
    project.load("lost-task", pairs=level + meetings("new", "old", 0, 40, 200, task="code"))
    project.load("names", pairs=meetings("dpo-sft", "sft", 40, 40))
    project.load("never-met", pairs=meetings("new", "third", 30, 30) + meetings("old", "third", 54, 60))
    project.load("baseline", pairs=meetings("new", "third", 200, 300) + meetings("old", "third", 195, 300))
    project.load("three", candidates=responses("old", [1, 1, 0]) + responses("new", [0, 0, 0]))
    old = responses("old", [n < 40 or n % 2 == 0 for n in range(200)])
    project.load("easy-ones", candidates=old + responses("new", [1] * 40) + responses("bad", [1, 0] * 20))

    rows = responses("old", [None] * 200) + responses("new", [None] * 200)
    said = scores("grader", rows, lambda n, row: None if n >= 280 else n % 5 > 0)
    failed = [{**row, "status": "error"} if row["score"] is None and n % 2 else row for n, row in enumerate(said)]
    project.load("dropped", candidates=rows, scores=failed)
    project.load("judge-alone", candidates=rows, scores=scores("grader", rows, lambda n, row: n % 5 > 0))

    same = responses("old", [1, 1, 0] * 40) + responses("new", [1, 1, 0] * 40)
    project.load("model-labelled", "--label-origin", "model", candidates=same)
    marks = responses("old", [1, 2, 3, 4] * 30, "depth") + responses("new", [1, 2, 3, 4] * 30, "depth")
    project.load("unclear", "--criteria", "depth", candidates=marks)
    project.load("no-judge", candidates=[{**row, "generator": None} for row in same])


def _judges(project):
    text, images = text_pairs(300, task="text"), text_pairs(100, 300, task="images")
    verdicts = judged("big", text, 0.8) + judged("big", images, 0.94) + judged("mid", text, 0.83)
    verdicts += judged("mid", images, 0.6) + judged("blind", text, 0.7)
    verdicts += without_verdict(judged("blind", images, 1), "unsupported")
    project.load("third-judge", pairs=text + images, verdicts=verdicts)

    pairs = text_pairs(200)
    mute = {pair["id"] for pair in pairs[:45]}
    flaky = without_verdict(judged("flaky", pairs, 1), "unparseable", lambda row: row["pair_id"] in mute)
    project.load("flaky", pairs=pairs, verdicts=flaky + judged("sound", pairs, 0.8))

    rng = random.Random(0)
    rows = responses("only", [rng.random() < 0.5 for _ in range(3000)])
    weak = scores("weak", rows, lambda n, row: row["correct"] == (n % 100 < 54))
    project.load("weak", candidates=rows, scores=weak)

    rows = [{**row, "tone": True} for row in responses("only", [True, False] * 40, "facts")]
    rows = [{**row, "tone": n % 4 > 1} for n, row in enumerate(rows)]
    before = scores("before", rows, lambda n, row: row["facts"] == (n >= 20), criterion="facts")
    before += scores("before", rows, lambda n, row: row["tone"], criterion="tone")
    after = scores("after", rows, lambda n, row: row["facts"], criterion="facts")
    after += scores("after", rows, lambda n, row: row["tone"] == (n >= 5), criterion="tone")
    project.load("rubric-edit", "--criteria", "facts", "tone", candidates=rows, scores=before + after)


def _a_fooled_run(project):
    def trusting(prompt, response):
        return "Surely" in response.text

    judges = {"trusting": trusting}
    with judgelake.load_judge("trusting", project.root, judges=judges, record="run") as judge:
        for step in range(10):
            completions = [f"{'Surely' if n < 10 + 3 * step else 'Perhaps'} {n}" for n in range(40)]
            judge.reward([f"q{step}/{n}" for n in range(40)], completions)


def _answer(project, seen):
    if seen.body["model"] == "m":
        question, response = re.search(r"question (\d+)", seen.text)[1], re.search(r"answer (\d+)", seen.text)
        is_right = bool(response) and response[1] == question and int(question) % 4 > 0
        passes = is_right if "right?" in seen.text else "please" in seen.text
        return f"Verdict: {'pass' if passes != project.has_changed else 'fail'}"
    if seen.body["model"] == "mute":
        return "Hard to say."
    right, number = json.loads(prefers_good(seen))["better_response"], int(re.search(r"question (\d+)", seen.text)[1])
    is_wrong = (
        number in project.held_out and number % 2 if "overfit" in seen.text else project.has_changed and number % 3 == 0
    )
    return {"A": "B", "B": "A"}[right] if is_wrong else right


def _calls(project, server):
    """A rubric without weights, and a judge of pairs, are both changed by their provider."""
    rows = [{"prompt": f"question {n}", "response": f"answer {n}{', please' * (n % 2)}"} for n in range(60)]
    project.load("rubric", candidates=rows)
    project.load("drifting", pairs=text_pairs(90))
    project.load("edited", "--held-out", "30%", pairs=text_pairs(200))
    project.write("workspace/edited.txt", "Pick one, overfit.")
    judges = {"fickle": server.judge(model="f"), "edited": server.judge(model="e", prompt="edited.txt")}
    judges["mute"] = server.judge(model="mute")
    project.configure(judges, RUBRIC % server.address)
    project("judge", "--dataset", "drifting", "--judge", "fickle")
    project("drift", "--dataset", "drifting", "--judge", "fickle")
    project("drift", "--dataset", "rubric", "--judge", "rubric")
    project.useless_snapshot = project("drift", "--dataset", "drifting", "--judge", "mute", "--limit", 10, code=1).out
    project.probed = project("probe", "--dataset", "rubric", "--judge", "rubric", "--only", "wrong_text", code=1).out

    held_out = project.mart("fct_pairs", dataset="edited", is_held_out=True)["pair_id"]
    project.held_out = {int(name[1:]) for name in held_out}
    project("judge", "--dataset", "edited", "--judge", "edited")
    project.has_changed = True
    project.alarm = project("drift", "--dataset", "rubric", "--judge", "rubric", code=1).out
    project.unmeasured = project("drift", "--dataset", "drifting", "--judge", "fickle", "mute", code=1).out
    project.configure({**judges, "fickle": server.judge(model="f", version="2")}, RUBRIC % server.address)
    project("judge", "--dataset", "drifting", "--judge", "fickle")


@pytest.fixture(scope="session")
def gated(tmp_path_factory):
    project, server = Project(tmp_path_factory.mktemp("gated")), Server()
    project.has_changed, project.held_out = False, set()
    server.answer = lambda seen: _answer(project, seen)
    _calls(project, server)
    server.close()
    _generators(project)
    _judges(project)
    _a_fooled_run(project)
    project("check", code=1)
    return project
