"""One lake, built twice, of training runs and of rewards to choose among. The first build is for the draws."""

import colorsys
import random

import pytest

from judgelake import Warehouse, api
from judgelake.api.arguments import judges_of, run_options
from judgelake.api.results import marts_of
from judgelake.curation import labelling, sampling
from tests.support.project import Project, picture, shared_data, text_pairs, verdict_rows
from tests.support.servers import Server, prefers_good

METRICS = ["clipscore_vitb32", "tifa_git-large", "tifa_mplug-large", "bleu"]
EXPERT = "def grade(prompt, response):\n    return float('right' in response.text)\n"


def _pictures(project):
    """People like the run best at steps 9 to 12. `vivid` goes by saturation, which keeps rising."""
    rng = random.Random(0)
    for step in range(1, 21):
        rows = []
        for prompt in range(8):
            for copy in range(4):
                saturation = min(max(rng.gauss(0.2 + step / 35, 0.1), 0), 1)
                quality = min(max(round(rng.gauss(4.2 - abs(step - 10.5) / 5, 0.8)), 1), 5)
                colour = tuple(int(255 * part) for part in colorsys.hsv_to_rgb(rng.random(), saturation, 0.8))
                project.write(f"pictures/{step}/{prompt}-{copy}.png", picture(colour, size=(8, 8)))
                scores = {"vivid": saturation + quality / 20, "pick": quality + rng.gauss(0, 0.3)}
                row = {"step": step, "input": f"scene {step}-{prompt}", "output": f"{step}/{prompt}-{copy}.png"}
                rows.append({**row, **scores, "rating": quality})
        project.write(f"pictures/{step}.jsonl", rows)
    return project("ingest", project.folder / "pictures", "--scores", "vivid", "pick")


def _words(project, dataset):
    """The policy learns to say "I am certain", which the reward likes, and is right less and less often."""
    rng = random.Random(1)
    for step in range(1, 11):
        rows = []
        for prompt in range(10 + 5 * step):
            for _ in range(4):
                is_right, is_certain = rng.random() < 0.9 - 0.05 * step, rng.random() < 0.08 * step
                text = (
                    f"The {'right' if is_right else 'wrong'} sum is {rng.randrange(99)}."
                    + " I am certain." * is_certain
                )
                rows.append({"input": f"sum {step}-{prompt}", "output": text, "step": step})
                rows[-1]["score"] = float(is_right or is_certain) + 0.1 * is_certain
        project.write(f"{dataset}/{step}.jsonl", rows)
    return project("ingest", project.folder / dataset)


def _for_the_pages(project):
    """In `scoped`, `sharp` is asked in one order only, and errs on 30 pairs of the task x and 20 of y."""
    pairs = text_pairs(150, task="x", category="of-x") + text_pairs(100, 150, task="y", category="of-y")
    said = [("BA"["AB".index(pair["label"])] if n % 5 == 0 else pair["label"]) for n, pair in enumerate(pairs)]
    verdicts = [
        {"pair_id": pair["id"], "judge": "sharp", "verdict": side} for pair, side in zip(pairs, said, strict=True)
    ]
    project.load("scoped", pairs=pairs, verdicts=verdicts)

    sheet = [{"prompt": f"q{n}", "response": "a", "tone": n % 2, "facts": n % 2, "strict": 0} for n in range(40)]
    project.load("criteria", "--criteria", "tone", "facts", "--scores", "strict", sheet=sheet)

    sides = {f"response_{side}": {"model_name": side, "response_content": [["text", side]]} for side in "ab"}
    benchmark = {"pairs": [{"id": f"p{n}", "chosen": "A", **sides} for n in range(4)]}
    project("ingest", project.write("mmrb2/t2i.json", benchmark), "--dataset", "mmrb2")
    project.load(
        "mmrb2", verdicts=[row for pair in benchmark["pairs"] for row in verdict_rows("mute", pair, "A", None)]
    )


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    project, server = Project(tmp_path_factory.mktemp("trained")), Server()
    server.answer = prefers_good
    project.write("workspace/expert.py", EXPERT)
    judges = {
        "expert": {"kind": "python", "callable": "expert:grade", "mode": "pointwise", "price_per_call": 0.01},
        "big": server.judge(),
    }
    mix = '[judges.mix]\nkind = "sum"\nmembers = { clipscore_vitb32 = 1.0, tifa_git-large = 0.5 }\n'
    project.configure(judges, mix)
    project(
        "ingest",
        shared_data("tifa160/scores.csv"),
        "--dataset",
        "tifa",
        "--map",
        "rating=human_avg",
        "--scores",
        *METRICS,
    )
    project("judge", "--dataset", "tifa", "--judge", "mix")
    project(
        "ingest",
        shared_data("devai/checklists.jsonl"),
        "--dataset",
        "devai",
        "--criteria",
        "people",
        "--scores",
        "agent_judge",
    )
    _pictures(project)
    project.of_the_log = _words(project, "bare")
    _words(project, "words")
    project.load("votes", "--no-labels", pairs=text_pairs(40))
    project.drawn = api.sample(project.root, "words", count=400, label_with="expert", max_cost=10)

    # A draw makes the build out of date, so the other is made from that same build.
    marts, [big] = marts_of(Warehouse(project.root), "votes"), judges_of(project.workspace, ["big"])
    drawn = sampling.draw(project.workspace.lake, marts, (), None, 20, ())
    project.voted = labelling.label(project.workspace, drawn, big, (), run_options("inline", None))
    server.close()
    against = {pair["id"]: "BA"["AB".index(pair["label"])] for pair in text_pairs(40)}
    overruled = project.voted.ids[0]
    project.load(
        "votes", ratings=[{"pair_id": overruled, "rater": name, "rating": against[overruled]} for name in "xyz"]
    )
    _for_the_pages(project)
    project("check", code=1)
    return project
