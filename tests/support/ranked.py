"""One lake, built twice, of graders and generators. The first build is for the draws."""

import random

import pytest

from judgelake import Warehouse
from judgelake.api.results import marts_of
from judgelake.curation.sampling import draw
from tests.support import rubrics
from tests.support.project import Project, text_pairs, verdict_rows
from tests.support.public_data import read_csv, read_json

GPT4 = "gpt-4-0125-preview"
OTHER = {"A": "B", "B": "A"}


def _arena(project, dataset, is_labelled):
    battles = read_csv("arena/battles.csv")
    sides = [{name: row[name] for name in ("id", "model_a", "model_b")} for row in battles]
    pairs = [
        {**pair, "prompt_id": row["id"], "label": row["human"] if is_labelled(int(row["id"])) else None}
        for pair, row in zip(sides, battles, strict=True)
    ]
    verdicts = [{"pair_id": row["id"], "judge": "gpt-4", "verdict": row[GPT4]} for row in battles]
    project.load(dataset, pairs=pairs, verdicts=verdicts)


def _viescore(project):
    def name(row):
        return f"{row['task']}/{row['model']}/{row['uid']}"

    rated = read_csv("viescore/human_ratings.csv")
    candidates = {name(r): {"id": name(r), "prompt_id": f"{r['task']}/{r['uid']}", "task": r["task"]} for r in rated}
    ratings = [{"response_id": name(row), "rater": row["rater"], "rating": row["sc"]} for row in rated]
    scores = [
        {"response_id": name(row), "judge": row["judge"], "score": min(row["score"])}
        for row in read_json("viescore/judge_scores.jsonl")
        if row["aspect"] == "SC" and row["score"] and name(row) in candidates
    ]
    project.load(
        "viescore", candidates=[{**row, "model": "m"} for row in candidates.values()], ratings=ratings, scores=scores
    )


def _graders(project):
    """`sharp` and `blunt` say pass or fail, and `scorer` gives 1 to 10. One reply of `sharp` in ten is unusable."""
    rng, candidates, scores = random.Random(1), [], []
    for number in range(400):
        is_good = rng.random() < 0.6
        candidates.append(
            {"id": f"r{number}", "prompt": f"q{number // 2}", "response": f"a{number}", "correct": is_good}
        )
        said = {
            "sharp": None if number % 10 == 0 else is_good == (rng.random() < 0.98),
            "blunt": is_good == (rng.random() < 0.65),
            "scorer": min(max(round(rng.gauss(7 if is_good else 5, 2)), 1), 10),
        }
        scores += [{"response_id": f"r{number}", "judge": judge, "score": score} for judge, score in said.items()]
    project.load("graders", candidates=candidates, scores=scores)
    return {"candidates": candidates, "scores": scores}


def _uneven(project):
    """The better generators meet harder opponents, one meets itself, and two groups never meet."""
    meetings = [("best", "frontier", 30, 100), ("middle", "worst", 80, 100), ("best", "middle", 14, 20)]
    meetings += [("x", "y", 70, 100), ("x", "x", 150, 300)]
    pairs = [
        {"id": f"{a}-{b}-{n}", "prompt_id": f"{a}-{b}-{n}", "model_a": a, "model_b": b, "label": "AB"[n >= wins]}
        for a, b, wins, count in meetings
        for n in range(count)
    ]
    swept = [
        {**pair, "task": "swept", "label": "A", "model_a": "unbeaten", "model_b": "hopeless"} for pair in text_pairs(40)
    ]
    project.load("uneven", pairs=pairs + swept)


def _checkpoints(project):
    """`new` passes 60% and `old` 80%, but the judge passes nearly all that `new` writes."""
    rng, candidates, scores, truth = random.Random(2), [], [], {}
    for number in range(600):
        for generator, rate in (("old", 0.8), ("new", 0.6)):
            name = f"{generator}-{number}"
            truth[name] = rng.random() < rate
            candidates.append({"id": name, "prompt": f"q{number}", "response": name, "generator": generator})
            is_fooled = generator == "new" and rng.random() < 0.8
            scores.append({"response_id": name, "judge": "flattered", "score": truth[name] or is_fooled})
    project.load("checkpoints", candidates=candidates, scores=scores)
    return truth


def _unlabelled(project):
    rng, pairs, verdicts = random.Random(3), text_pairs(500), []
    for pair in pairs:
        is_hard = rng.random() < 0.3
        for judge, skill in (("careful", 0.85), ("hasty", 0.3)):
            said = pair["label"] if not is_hard or rng.random() < skill else OTHER[pair["label"]]
            verdicts += verdict_rows(judge, pair, said, said, cost_usd=0.001)
    for dataset in ("unlabelled", "disputed"):
        project.load(dataset, "--no-labels", pairs=pairs, verdicts=verdicts)
    return pairs, verdicts


@pytest.fixture(scope="session")
def ranked(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("ranked"))
    project.configure(text="[graders]\ncuts = { gpt4o_0shot = 5, gemini_0shot = 5 }")
    _arena(project, "arena-sample", lambda number: number % 27 == 0)
    project.truth = _checkpoints(project)
    project.pairs, project.verdicts = _unlabelled(project)
    project.drawn = project("sample", "--dataset", "checkpoints", "--count", 200).out.split()
    # A draw makes the build out of date, so the other two are made from that same build.
    built, lake = Warehouse(project.root), project.workspace.lake
    draw(lake, marts_of(built, "arena-sample"), (), None, None, ())
    project.disputed = draw(lake, marts_of(built, "disputed"), (), None, 60, ["careful", "hasty"])

    # The labels beside the draw were chosen by hand, and are all passes of `new`.
    extra = [name for name, passes in project.truth.items() if passes and name.startswith("new")][:150]
    ratings = [{"response_id": n, "rater": "r", "rating": project.truth[n]} for n in sorted({*project.drawn, *extra})]
    project.load("checkpoints", ratings=ratings)
    project.load("disputed", pairs=[pair for pair in project.pairs if pair["id"] in project.disputed.ids])
    _arena(project, "arena", lambda number: True)
    _viescore(project)
    _uneven(project)
    project.graders = _graders(project)
    rubrics.load(project)
    # One of promptfoo's three results has no score.
    project("check", code=1)
    return project
