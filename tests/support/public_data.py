"""One lake, built once, with the public data that has published figures."""

import csv
import json

import pytest

from tests.support.project import Project, shared_data

REWARDMATH = {
    "InternLM2": "internlm2_reward.json",
    "Skywork": "skywork_llama3_reward.json",
    "ArmoRM": "ArmoRM_reward.json",
    "Math-Shepherd": "Math_Shepherd_reward.json",
}
RB2_SUBSETS = ("Factuality", "Precise IF", "Math", "Safety", "Focus", "Ties")


def read_json(name):
    text = shared_data(name).read_text()
    return [json.loads(line) for line in text.splitlines()] if name.endswith(".jsonl") else json.loads(text)


def read_csv(name):
    with shared_data(name).open() as file:
        return list(csv.DictReader(file))


def _ensembling(project):
    candidates, scores = [], []
    for row in read_json("rb2_ensembling/base_both_k8.jsonl"):
        for index, samples in enumerate([] if row["refused"] else row["full_scores"]):
            prompt, name = f"{row['subset']}/{row['id']}", f"{row['subset']}/{row['id']}/{index}"
            candidates.append({"id": name, "prompt_id": prompt, "source": row["subset"], "correct": index == 0})
            scores += [{"response_id": name, "judge": "full", "sample": k, "score": s} for k, s in enumerate(samples)]
    project.load("ensembling", candidates=candidates, scores=scores)


def _rewardmath(project):
    candidates, scores = {}, []
    for judge, file in REWARDMATH.items():
        for number, row in enumerate(read_json(f"rewardmath/RewardMATH/{file}")):
            for index, score in enumerate(row["score"]):
                name = f"{number}/{index}"
                candidates[name] = {"id": name, "prompt_id": number, "correct": index == 0}
                steps = enumerate(score, 1) if isinstance(score, list) else [(None, score)]
                scores += [{"response_id": name, "judge": judge, "step": step, "score": s} for step, s in steps]
    project.load("rewardmath", candidates=list(candidates.values()), scores=scores)


def _vilbench(project):
    solutions = read_json("vilbench/figure5_step_scores.json")["solutions"]
    candidates = [{"id": n, "prompt_id": "q", "correct": row["correct"]} for n, row in enumerate(solutions)]
    scores = [
        {"response_id": n, "judge": judge, "step": step, "score": score}
        for n, row in enumerate(solutions)
        for judge in ("URSA", "ViLPRM")
        for step, score in enumerate(row[judge]["steps"], 1)
    ]
    project.load("vilbench", candidates=candidates, scores=scores)


def _viescore(project):
    def name(row):
        return f"{row['task']}/{row['model']}/{row['uid']}"

    rated = read_csv("viescore/human_ratings.csv")
    candidates = {
        name(row): {
            "id": name(row),
            "prompt_id": f"{row['task']}/{row['uid']}",
            "task": row["task"],
            "model": row["model"],
        }
        for row in rated
    }
    ratings = [
        {"response_id": name(row), "rater": row["rater"], "criterion": aspect, "rating": row[aspect.lower()]}
        for row in rated
        for aspect in ("SC", "PQ")
    ]
    scores = [
        {
            "response_id": name(row),
            "judge": row["judge"],
            "criterion": row["aspect"],
            "score": min(row["score"]) / 10 if row["score"] else None,
        }
        for row in read_json("viescore/judge_scores.jsonl")
        if name(row) in candidates
    ]
    project.load("viescore", "--scale", "0-1", candidates=list(candidates.values()), ratings=ratings, scores=scores)


def _rewardbench(project):
    project("ingest", shared_data("rewardbench/v1_beaver-7b-v1.0-cost.json"))
    summaries = [
        project.write(f"rb2/{n}.json", {"model": row["model"], **{s: float(row[s]) / 100 for s in RB2_SUBSETS}})
        for n, row in enumerate(read_csv("rewardbench/v2_paper_table3.csv"))
    ]
    project("ingest", *summaries)
    for case in read_json("rewardbench/v2_ties_vectors_synthetic.json"):
        arrays = {key: [row[key] for row in case["rows"]] for key in ("id", "num_correct", "scores")}
        file = project.write(
            f"ties/{case['name']}.json", {"model": "rm", "subset": ["Ties"] * len(case["rows"]), **arrays}
        )
        project("ingest", file, "--dataset", f"ties-{case['name']}")


@pytest.fixture(scope="session")
def public(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("public"))
    project("ingest", shared_data("mmrb2"))
    generation = [shared_data(f"mmrb2/{task}_response_only.json") for task in ("t2i", "edit", "interleaved")]
    project("ingest", *generation, "--no-labels", "--dataset", "withheld")
    project("ingest", shared_data("llmbar/pairs.jsonl"), shared_data("llmbar/verdicts.jsonl"), "--dataset", "llmbar")
    project("ingest", shared_data("rover/tg_rover_summary.json"), "--generator", "model")
    for add in (_ensembling, _rewardmath, _vilbench, _viescore, _rewardbench):
        add(project)
    project("check")
    return project
