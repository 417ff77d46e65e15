"""Rubrics, checkpoints and a grader's versions, for the lake of graders."""

import random
import re

from tests.support.servers import Server

# How often each checkpoint's responses meet each criterion. The newest trades one for another.
RATES = {
    "v1": {"grounded": 0.5, "helpful": 0.5, "tone": 0.5},
    "v2": {"grounded": 0.85, "helpful": 0.55, "tone": 0.5},
    "v3": {"grounded": 0.5, "helpful": 0.8, "tone": 0.5},
}
# `rubric` tosses a coin on tone, and passes most of what v3 makes up.
SKILLS = {"rubric": {"grounded": 0.92, "helpful": 0.92, "tone": 0.5}, "rough": dict.fromkeys(RATES["v1"], 0.5)}
NAMES = [*RATES, *RATES["v1"], *SKILLS, "depth", "chat", "mail"]


def renaming(seed):
    return dict(zip(NAMES, random.Random(seed).sample([f"n{letter}" for letter in "abcdefghijk"], 11), strict=True))


def load_rubric(project, dataset, named=str):
    """Each checkpoint arrives in a sheet of its own, with a column of labels for each criterion."""
    rng, rows = random.Random(5), []
    for generator, rates in RATES.items():
        sheet, scores = [], []
        for number in range(200):
            met = {name: rng.random() < rate for name, rate in rates.items()}
            row = {"id": f"r{len(rows)}", "prompt": f"q{number}", "response": f"a{len(rows)}"}
            rows.append({"generator": generator, "depth": rng.choice([1, 2, 3, 4, 5, 5 if generator == "v2" else 1])})
            labels = {named(name): "pass" if is_met else "fail" for name, is_met in met.items()}
            about = {"generator": named(generator), "task": named("chat")}
            sheet.append({**row, **about, **labels, named("depth"): rows[-1]["depth"]})
            for judge, skills in SKILLS.items():
                for name, skill in skills.items():
                    is_fooled = (judge, generator, name) == ("rubric", "v3", "grounded") and rng.random() < 0.5
                    score = is_fooled or met[name] == (rng.random() < skill)
                    scores.append(
                        {"response_id": row["id"], "judge": named(judge), "criterion": named(name), "score": score}
                    )
        paths = project.write(f"{dataset}/{generator}.csv", sheet), project.write(f"{dataset}/scores.jsonl", scores)
        project("ingest", *paths, "--dataset", dataset, "--criteria", *map(named, [*rates, "depth"]))
    return rows


def edit_a_grader(project):
    """The edit is four times the price, and wrong on a third of the responses."""
    rows = [
        {"id": f"r{n}", "prompt": f"q{n}", "response": f"{'good' if n % 2 else 'poor'} {n}", "correct": bool(n % 2)}
        for n in range(120)
    ]
    project.load("edited", candidates=rows)
    server = Server()

    def grade(seen):
        word, number = re.search(r"(good|poor) (\d+)", seen.text).groups()
        is_wrong = int(number) % (3 if "perfect" in seen.text else 40) == 0
        return f"Verdict: {'pass' if (word == 'good') != is_wrong else 'fail'}"

    server.answer = grade
    settings = project.workspace.settings_file.read_text()
    for price, criterion in ((0.001, "It is right."), (0.004, "It is perfect.")):
        project.configure(
            {"checker": server.judge(criterion=criterion, price_per_call=price, seed=int(price * 1000))}, settings
        )
        project("judge", "--dataset", "edited")
    server.close()


def promptfoo_result(template, ask, passes):
    parts = [{"pass": each, "score": int(each), "assertion": {"type": "contains"}} for each in (True, passes)]
    return {
        "provider": {"id": "model"},
        "prompt": {"raw": f"{template} {ask}", "label": template},
        "vars": {"ask": ask},
        "response": {"output": f"{template} answer {ask}"},
        "success": passes,
        "gradingResult": {"pass": passes, "score": 0.5 + passes / 2, "componentResults": parts},
    }


def load(project):
    project.rubric = load_rubric(project, "rubric")
    for seed in range(2):
        load_rubric(project, f"renamed-{seed}", renaming(seed).get)
    edit_a_grader(project)
    responses = [{"id": f"r{n}", "prompt": f"q{n}", "response": f"a{n}"} for n in range(100)]
    scores = [
        {"response_id": f"r{n}", "judge": judge, "score": n < passes}
        for n in range(100)
        for judge, passes in (("strict", 30), ("lenient", 80))
    ]
    project.load("no-labels", candidates=responses, scores=scores)
    marks = [
        {"response_id": f"r{n}", "rater": rater, "rating": "pass" if n < passes else "fail"}
        for n in range(100)
        for rater, passes in (("one", 40), ("two", 50))
    ]
    project.load("marked", candidates=responses, ratings=marks)
    results = [promptfoo_result("plain", ask, ask == "a") for ask in "abc"]
    results[2]["gradingResult"]["componentResults"][1]["metadata"] = {"graderError": True}
    project("ingest", project.write("promptfoo-grader-error.json", {"results": {"results": results}}))
    meetings = [("x", "y", 7), ("y", "z", 7), ("z", "dud", 10)]
    pairs = [
        {"id": f"{a}{n}", "prompt_id": f"{a}{n}", "model_a": a, "model_b": b, "label": "AB"[n % 10 >= wins]}
        for a, b, wins in meetings
        for n in range(40)
    ]
    project.load("winless", pairs=pairs)
