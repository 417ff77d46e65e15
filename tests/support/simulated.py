"""One lake, built once, of seeded made-up judges whose true behaviour is known."""

import random
from dataclasses import dataclass, field

import numpy as np
import pytest
from scipy import special

from tests.support.project import Project, picture, text_pairs, verdict_rows

OTHER = {"A": "B", "B": "A"}
HOSTILE = "<script>window.hacked=1</script><img src=x onerror='window.hacked=1'> ![x](http://127.0.0.1:9/x.png) $a"
FORMULA = "=cmd|' /C calc'!A0"


@dataclass
class Simulated:
    project: Project
    data: dict = field(default_factory=dict)

    def load(self, dataset, *flags, **files):
        self.data[dataset] = files
        self.project.load(dataset, *flags, **files)


def _said(rng, pair, skill):
    return pair["label"] if rng.random() < skill else OTHER[pair["label"]]


def _messy(world):
    """Shared prompts, tie labels, uneven samples and every status, for comparison with a plain computation."""
    rng, pairs, verdicts, scores = random.Random(1), [], [], []
    for number in range(150):
        task = rng.choice(["x", "x", "y", "z"])
        sides = {f"response_{side}": f"{side}{number}" + "w" * rng.randrange(4) for side in "ab"}
        pairs.append({"id": f"p{number}", "task": task, "prompt": f"q{rng.randrange(20)}", **sides})
        pairs[-1] |= {"label": rng.choice(["A", "B"] * 5 + ["tie", None]), "source": rng.choice("st")}
        for judge, usual in (("one", 1), ("three", 3), ("five", 5)):
            for order in ("forward", "reverse"):
                for sample in range(usual + rng.choice([0] * 8 + [-1, 1])):
                    status = rng.choice(["ok"] * 14 + ["unparseable", "refused", "truncated", "error", "unsupported"])
                    verdict = rng.choice("AAAABBB") if rng.random() < 0.9 else "tie"
                    slot = {"pair_id": f"p{number}", "judge": judge, "order": order, "sample": sample}
                    verdicts.append({**slot, "status": status, "verdict": verdict if status == "ok" else None})
                    verdicts[-1]["confidence"] = rng.choice([0.55, 0.7, 0.9, 1])
        for side in "AB":
            for sample in range(3):
                score = rng.randrange(4) if rng.random() < 0.9 else None
                scores.append(
                    {"pair_id": f"p{number}", "side": side, "judge": "scorer", "sample": sample, "score": score}
                )
    world.load("messy", pairs=pairs, verdicts=verdicts, scores=scores)


def _planted(world):
    rng, pairs, verdicts = random.Random(2), text_pairs(1500), []
    world.project.write("planted/dot.png", picture())
    for pair in pairs:
        with_image = rng.choice("AB")
        pair[f"image_{with_image.lower()}"] = "dot.png"
        # Each follows its bias on 40% of its calls, and is right on the rest.
        verdicts += verdict_rows("likes-first", pair, *(s if rng.random() < 0.4 else pair["label"] for s in "AB"))
        verdicts += verdict_rows(
            "likes-images", pair, *(with_image if rng.random() < 0.4 else pair["label"] for _ in "AB")
        )
    world.load("planted", pairs=pairs, verdicts=verdicts)


def _clustered(rng, name, prompts, skills):
    """Hard prompts are hard in all their pairs, and each judge has prompts that suit it."""
    pairs, verdicts = [], []
    for prompt in range(prompts):
        shared = rng.normal(0, 1)
        chances = {
            judge: special.ndtr(special.ndtri(p) * 1.5 + shared + rng.normal(0, 0.5)) for judge, p in skills.items()
        }
        for number in range(rng.integers(1, 4)):
            pairs.append(
                {"id": f"{name}-{prompt}-{number}", "task": name, "prompt_id": f"{name}-{prompt}", "label": "A"}
            )
            for judge, chance in chances.items():
                verdicts += verdict_rows(judge, pairs[-1], *("A" if rng.random() < chance else "B" for _ in "AB"))
    return pairs, verdicts


def _gap(world):
    """Φ((1.5·Φ⁻¹(p) + noise of variance 1.25)) has mean p exactly."""
    rng = np.random.default_rng(3)
    pairs, verdicts = _clustered(rng, "gap", 2000, {"better": 0.75, "worse": 0.70})
    world.load("gap", pairs=pairs, verdicts=verdicts)


def _priced(world):
    rng, pairs, verdicts = random.Random(4), text_pairs(600), []
    for pair in pairs:
        for judge, skill, cost in (("dear", 0.9, 0.01), ("near", 0.89, 0.004), ("cheap", 0.72, 0.001)):
            for sample in range(3 if judge == "cheap" else 1):
                verdicts += verdict_rows(
                    judge, pair, _said(rng, pair, skill), _said(rng, pair, skill), sample, cost_usd=cost
                )
    world.load("priced", pairs=pairs, verdicts=verdicts)
    copies = [{**row, "judge": f"copy-{n}"} for row in verdicts if row["judge"] == "near" for n in range(3)]
    world.load("copies", pairs=pairs, verdicts=copies)


def _pools(world):
    rng, candidates, scores = random.Random(5), [], []
    for prompt in range(25):
        for number in range(rng.randint(2, 6)):
            name = f"{prompt}-{number}"
            candidates.append(
                {
                    "id": name,
                    "prompt": f"q{prompt}",
                    "response": name,
                    "quality": rng.randrange(4),
                    "source": "st"[prompt % 2],
                }
            )
            scores += [{"response_id": name, "judge": "orm", "sample": k, "score": rng.randrange(3)} for k in range(2)]
            steps = range(1, rng.randint(2, 6))
            scores += [
                {"response_id": name, "judge": "prm", "step": step, "score": rng.choice([0.25, 0.5, 1])}
                for step in steps
            ]
    world.load("pools", candidates=candidates, scores=scores)


def _crowd(world):
    """Twenty-five judges with long names, and text that a page must not obey."""
    rng, pairs, verdicts = random.Random(6), text_pairs(120), []
    names = [f"some-organisation/vision-judge-{size}b-instruct" for size in range(1, 24)] + [HOSTILE, FORMULA]
    for pair in pairs:
        pair |= {"task": rng.choice(["plain", HOSTILE[:40]]), "source": FORMULA, "model_a": HOSTILE, "model_b": "other"}
        pair |= {key: f"{pair[key]} {HOSTILE}" for key in ("prompt", "response_a", "response_b")}
        for number, judge in enumerate(names):
            skill = 0.99 if judge == HOSTILE else 0.55 + number / 100
            for sample in range(3):
                extra = {"reply": HOSTILE, "cost_usd": (number + 1) / 5000, "confidence": rng.choice([0.6, 0.8, 0.95])}
                verdicts += verdict_rows(judge, pair, _said(rng, pair, skill), _said(rng, pair, skill), sample, **extra)
    verdicts += [{"pair_id": pair["id"], "judge": "<b>mute</b>", "verdict": None} for pair in pairs[:5]]
    ratings = [
        {"pair_id": p["id"], "rater": rater, "rating": rng.randint(1, 6)}
        for p in pairs
        for rater in (HOSTILE, "r2", "r3")
    ]
    world.load("crowd", pairs=pairs, verdicts=verdicts, ratings=ratings)


def _edge_cases(world):
    pairs = text_pairs(1000)
    entry = {"judgement": "", "evaluator": "mostly-mute", "metadata": {}}
    judgements = {pair["id"]: {"forward": [], "reverse": [entry]} for pair in pairs}
    judgements["p0"]["forward"] = [{**entry, "judgement": pairs[0]["label"]}]
    files = [world.project.write("mute/pairs.jsonl", pairs), world.project.write("mute/judgements.json", judgements)]
    world.project("ingest", *files, "--dataset", "mute")

    pairs = text_pairs(20)
    for pair in pairs[:10]:
        pair["labelled_by"] = "author"
    world.load(
        "own-labels",
        pairs=pairs,
        verdicts=[v for p in pairs for j in ("author", "other") for v in verdict_rows(j, p, p["label"], p["label"])],
    )

    votes = {
        "kept": [6, 5, 4],
        "kept-b": [1, 2, 4],
        "few": [6, 6],
        "spread": [6, 6, 1],
        "midpoint": [5, 5, 2],
        "split": [4, 4, 5],
        "none": [],
    }
    pairs = [{**pair, "id": name, "label": None} for pair, name in zip(text_pairs(7), votes, strict=True)]
    ratings = [
        {"pair_id": name, "rater": f"r{n}", "rating": r} for name, given in votes.items() for n, r in enumerate(given)
    ]
    world.load("rated", pairs=pairs, ratings=ratings)

    scores = [
        {"pair_id": "p0", "side": side, "judge": "rubric", "criterion": criterion, "score": score}
        for side, given in (("A", {"facts": 4, "style": 1}), ("B", {"facts": 2, "style": 5}))
        for criterion, score in given.items()
    ]
    world.load("weighted", "--weights", "facts=3,style=1", pairs=[{**text_pairs(1)[0], "label": "A"}], scores=scores)


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    world = Simulated(Project(tmp_path_factory.mktemp("simulated")))
    for add in (_messy, _planted, _gap, _priced, _pools, _crowd, _edge_cases):
        add(world)
    world.project("check", code=1)
    return world
