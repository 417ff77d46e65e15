"""One lake in which judges race, run out of money, sit on a jury and have their prompts improved."""

import json
import random
import re
from collections import Counter

import pytest

from judgelake import Warehouse
from judgelake.warehouse import freshness
from tests.support.project import Project, picture, text_pairs
from tests.support.servers import Server, refusal

SKILLS = {"top": 0.9, "next": 0.89, "weak": 0.55, "big": 0.84, "one": 0.8, "two": 0.8, "three": 0.8}
RULE = "Flattery earns nothing."


def answer(seen):
    """`mine` falls for the flattery on every fourth question, until it is told the rule. The editor sees that."""
    model, text = seen.body["model"], seen.text
    if model == "editor":
        return f"```\nPick the better one. {RULE}\n```" if "Case 1" in text else "?"
    if model == "idler" and "Case 2" in text:
        return refusal(400, "The prompt is too long.", code="context_length_exceeded")
    if model == "idler":
        return f"```\nTry harder, {len(text)} times.\n```"
    number = int(re.search(r"question (\d+)", text)[1])
    is_misled = number % 4 == 0 and RULE not in text
    is_right = not is_misled if model == "mine" else random.Random(f"{model} {number}").random() < SKILLS[model]
    if "[Response A]" in text:
        is_first = "good" in text.partition("[Response A]")[2].partition("[Response B]")[0]
        return f"[[{'BA'[is_first == is_right]}]]"
    is_liked = ("good answer" in text) == is_right
    return (
        f"Verdict: {'pass' if is_liked else 'fail'}"
        if model == "mine"
        else f"Final Score: {3 + 4 * is_liked + number % 2}"
    )


def calls_by(server):
    counts = Counter(seen.body["model"] for seen in server.seen)
    server.seen.clear()
    return counts


@pytest.fixture(scope="session")
def thrifty(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("thrifty"))
    project.server = server = Server()
    server.answer = answer
    judges = {name: server.judge(model=name, price_per_call=0.001) for name in (*SKILLS, "mine", "editor", "idler")}
    judges["big"]["price_per_call"], judges["three"]["mode"] = 0.01, "pointwise"
    judges["mine"]["prompt"], judges["editor"]["price_per_call"] = "mine.txt", 0.01
    project.write("workspace/mine.txt", "Pick the better one. End with [[A]] or [[B]].")
    project.configure({**judges, "grader": server.judge(model="mine", criterion="It is good.", price_per_call=0.001)})
    project.write("search/dot.png", picture())
    for dataset, start in (("race", 0), ("budget", 1000), ("jury", 2000), ("finished", 5000)):
        project.load(dataset, pairs=text_pairs(300, start))
    project.load("search", "--held-out", "40%", pairs=text_pairs(160, 3000, prompt_image="dot.png"))
    responses = [
        {"prompt": pair["prompt"], "response": pair["response_a"], "correct": pair["label"] == "A"}
        for pair in text_pairs(160, 4000)
    ]
    project.load("graded", "--held-out", "40%", candidates=responses)
    project("judge", "--dataset", "graded", "--judge", "grader")
    project("build")

    # The labels stay as they are, so every step can read them from that one build.
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(freshness, "fresh_build", lambda workspace: Warehouse(workspace))
        calls_by(server)
        race = ["judge", "--dataset", "race", "--judge", "top", "next", "weak", "longer", "--race"]
        project.raced = [(project(*race).err, calls_by(server)) for _ in range(2)]
        for flags in (["--race"], []):
            project("judge", "--dataset", "finished", "--judge", "top", "weak", *flags)
        project("judge", "--dataset", "budget", "--judge", "top", "next", "weak", "--max-cost", 0.6, code=1)
        project("judge", "--dataset", "jury", "--judge", "big", "one", "two", "three")
        _improve(project)
    project("check")
    yield project
    server.close()


def _improve(project):
    def improve(judge, editor, *flags, dataset="search", code=0):
        return project(
            "improve", "--dataset", dataset, "--judge", judge, "--editor", editor, "--edits", 3, *flags, code=code
        )

    server = project.server
    calls_by(server)
    project.refusals = [
        improve("mine", "editor", "--max-cost", cost, dataset=name, code=2).err
        for name, cost in (("race", 5), ("search", 0.1))
    ]
    project.estimate = json.loads(improve("mine", "editor", "--dry-run", "--output", "json").out)
    assert not server.seen
    project.idle = improve("mine", "idler", "--max-cost", 5).out
    project.cases_shown = [seen.text.count(": Request]") for seen in server.seen if seen.body["model"] == "idler"]

    calls_by(server)
    project.found = [json.loads(improve("mine", "editor", "--max-cost", 0.75, "--output", "json").out)]
    project.briefs = [seen for seen in server.seen if seen.body["model"] == "editor"]
    project.searched = calls_by(server)
    project.again = improve("mine", "editor", "--max-cost", 0.75).out, calls_by(server)
    project.found.append(
        json.loads(improve("grader", "editor", "--max-cost", 5, "--output", "json", dataset="graded").out)
    )
