"""One lake, built once, of data with everyday flaws, on which the right advice is known by construction."""

import random

import pytest

from judgelake.lake import schema
from tests.support.project import Project, text_pairs, verdict_rows
from tests.support.servers import Server, prefers_good, refusal

OTHER = {"A": "B", "B": "A", "tie": "A"}
CONTESTS = 60


def judged(judge, pairs, share, shift=0, **extra):
    """Right in both orders on exactly this share of the pairs, which `shift` moves along."""
    rows = []
    for number, pair in enumerate(pairs):
        label = "B" if pair["label"] == "tie" else pair["label"]
        said = label if (number * 37 + shift) % 100 < 100 * share else OTHER[label]
        rows += verdict_rows(judge, pair, said, said, **extra)
    return rows


def without_verdict(rows, status, when=lambda row: True):
    return [{**row, "verdict": None, "status": status} if when(row) else row for row in rows]


def _tasks(project):
    text, images = text_pairs(300, task="text"), text_pairs(12, 300, task="images")
    blind = judged("text-only", text, 0.78) + without_verdict(judged("text-only", images, 1), "unsupported")
    project.load(
        "skipped-task",
        pairs=text + images,
        verdicts=blind + judged("strong", text, 0.88) + judged("strong", images, 0.5),
    )

    main, stray = text_pairs(300, task="chat"), text_pairs(1, 300, task="Chat ")
    verdicts = (
        judged("better", main, 0.85)
        + judged("worse", main, 0.7)
        + judged("better", stray, 0)
        + judged("worse", stray, 1)
    )
    project.stray_notes = project.load("stray-pair", pairs=main + stray, verdicts=verdicts).err
    verdicts = judged("old", main, 0.8) + judged("new", main, 0.8) + judged("old", stray, 1) + judged("new", stray, 0)
    project.load("one-flip", pairs=main + stray, verdicts=verdicts)

    base = text_pairs(100)
    copies = [[{**p, "id": f"{p['id']}{task}", "task": task} for p in base] for task in "abcd"]
    verdicts = [row for pairs in copies for row in judged("x", pairs, 0.8) + judged("y", pairs, 0.72, 50)]
    project.load("shared-prompts", pairs=[pair for pairs in copies for pair in pairs], verdicts=verdicts)


def _failures(project):
    pairs = text_pairs(1000)
    # Both miss the last 4%, which one of them never attempts. It also misses 2% more.
    hardest = {pair["id"] for number, pair in enumerate(pairs) if number * 37 % 100 >= 96}
    times_out = without_verdict(judged("times-out", pairs, 0.84), "error", lambda row: row["pair_id"] in hardest)
    project.load("hard-errors", pairs=pairs, verdicts=judged("complete", pairs, 0.86) + times_out)

    chosen = text_pairs(300, label="A")
    lazy = [row for n, p in enumerate(chosen) for row in verdict_rows("lazy", p, "AB"[n % 20 == 0], "BA"[n % 3 == 0])]
    both = lazy + judged("honest", chosen, 0.7)
    project.load("one-order", pairs=chosen, verdicts=[row for row in both if row["order"] == "forward"])
    failed = {pair["id"] for pair in chosen[:110]}
    lazy = without_verdict(lazy, "error", lambda row: row["order"] == "reverse" and row["pair_id"] in failed)
    project.load("half-errors", pairs=chosen, verdicts=lazy + judged("honest", chosen, 0.7))

    pairs = text_pairs(400)
    mute = {pair["id"] for pair in pairs[:90]}
    flaky = without_verdict(judged("flaky", pairs, 1), "unparseable", lambda row: row["pair_id"] in mute)
    others = [row for n in range(3) for row in judged(f"sound-{n}", pairs, 0.7 - n / 100, 30 * n)]
    project.load("failed-check", pairs=pairs, verdicts=flaky + others)
    project.load("pilot", pairs=pairs, verdicts=judged("new", pairs, 0.6) + judged("old", pairs[:5], 0.6))


def _ties(project):
    pairs = text_pairs(600) + text_pairs(320, 600, label="tie")
    verdicts = judged("good", pairs, 0.75, cost_usd=0.004, confidence=0.8)
    # The small judge is right wherever its orders agree, and those are pairs that the good one gets too.
    for number, pair in enumerate(pairs):
        sure = "B" if pair["label"] == "tie" else pair["label"]
        verdicts += verdict_rows("small", pair, *(2 * sure if number * 37 % 100 < 30 else "AB"), cost_usd=0.0005)
    project.load("tie-labels", pairs=pairs, verdicts=verdicts)

    pairs, scores = text_pairs(500), []
    for number, pair in enumerate(pairs):
        better, worse = (4, 2) if number % 100 < 55 else (3, 3) if number % 100 < 98 else (2, 4)
        sides = ((pair["label"], better), (OTHER[pair["label"]], worse))
        scores += [{"pair_id": pair["id"], "side": side, "judge": "likert", "score": score} for side, score in sides]
    project.load("equal-scores", pairs=pairs, scores=scores, verdicts=judged("pairwise", pairs, 0.66))


def _little_evidence(project):
    pairs = text_pairs(200, prompt="the only prompt")
    project.load("one-prompt", pairs=pairs, verdicts=judged("good", pairs, 0.95))
    pairs = text_pairs(200)
    verdicts = judged("big", pairs, 0.82, cost_usd=0.01) + judged("small", pairs, 0.79, 50, cost_usd=0.000002)
    project.load("cheap-tied", pairs=pairs, verdicts=verdicts)
    # The cheap judge is unsure on a few pairs, and on all but one of those the dear judge is right.
    verdicts = []
    for number, pair in enumerate(pairs[:40]):
        verdicts += verdict_rows("dear", pair, *2 * (pair["label"] if number else OTHER[pair["label"]]), cost_usd=0.01)
        verdicts += verdict_rows("cheap", pair, *("AB" if number < 7 else 2 * pair["label"]), cost_usd=0.0001)
    project.load("far-behind", pairs=pairs[:40], verdicts=verdicts)
    sliced = [{**pair, "category": "odd" if n < 20 else "usual"} for n, pair in enumerate(pairs[:100])]
    halves = [2 if n < 10 or n >= 28 else int(n == 10) for n in range(100)]
    verdicts = [
        row
        for pair, right in zip(sliced, halves, strict=True)
        for row in verdict_rows("only", pair, *(pair["label"] if n < right else OTHER[pair["label"]] for n in range(2)))
    ]
    project.load("weak-slice", pairs=sliced, verdicts=verdicts)
    project.load(
        "identical", pairs=pairs[:20], verdicts=judged("big", pairs[:20], 0.9) + judged("small", pairs[:20], 0.9)
    )
    project.load(
        "many-coins", pairs=pairs, verdicts=[r for n in range(12) for r in judged(f"coin-{n}", pairs, 0.58 - n / 100)]
    )
    leaning = [r for p in pairs[:26] for r in verdict_rows("leaning", p, "A", "B")] + judged("leaning", pairs[26:], 0.8)
    project.load("position", pairs=pairs, verdicts=leaning)
    lengths = [
        {**p, f"response_{(p['label'] if n else OTHER[p['label']]).lower()}": f"a long one {n} " * 9}
        for n, p in enumerate(pairs)
    ]
    project.load("length-one", pairs=lengths, verdicts=judged("fair", lengths, 0.8))
    project.load("length-wins", pairs=lengths, verdicts=judged("fair", lengths, 0.8))
    project.load("baselines", pairs=pairs, verdicts=judged("x", pairs, 0.83) + judged("y", pairs, 0.75, 10))
    project(
        "judge",
        "--dataset",
        "baselines",
        "--dataset",
        "length-wins",
        "--judge",
        "first",
        "longer",
        "more-images",
        "random",
    )


def _people(project):
    rng, pairs, ratings, verdicts = random.Random(1), text_pairs(500), [], []
    for pair in pairs:
        truth = pair["label"]
        said = [truth if rng.random() < 0.8 else OTHER[truth] for _ in range(4)]
        ratings += [{"pair_id": pair["id"], "rater": n, "rating": 5 if s == "A" else 2} for n, s in enumerate(said[:3])]
        verdicts += verdict_rows("oracle", pair, truth, truth) + verdict_rows("a-person", pair, said[3], said[3])
    project.people = {"ratings": ratings, "verdicts": verdicts}
    project.load("people", pairs=[{**pair, "label": None} for pair in pairs], ratings=ratings, verdicts=verdicts)


def _pools(project):
    rng, candidates, scores = random.Random(2), [], []
    for number in range(400):
        name, correct = f"c{number}", rng.random() < 0.5
        candidates.append({"id": name, "prompt": f"q{number // 4}", "response": name, "correct": correct})
        scores.append({"response_id": name, "judge": "informative", "score": correct + rng.gauss(0, 2)})
        fails = not correct and rng.random() < 0.35
        scores.append({"response_id": name, "judge": "coin-that-fails", "score": None if fails else rng.random()})
    project.pools = {"candidates": candidates, "scores": scores}
    project.load("pools", **project.pools)
    project(
        "ingest",
        project.write(
            "summary.json",
            {"model": "m", "Factuality": 0.5, "Math": 0.6, "Safety": 0.7, "Focus": 0.8, "Precise IF": 0.3, "Ties": 0.4},
        ),
    )


def _runs(project):
    server = Server()

    def answer(seen):
        model, right = seen.body["model"], prefers_good(seen)
        if model == "typo":
            return refusal(404, "no such model")
        return "A" if model == "worse" and int(seen.text.rpartition(" ")[2]) % 2 else right

    def run(dataset, *flags, code=0, **models):
        project.configure({name: server.judge(model=model, price_per_call=0.01) for name, model in models.items()})
        return project("judge", "--dataset", dataset, *flags, code=code)

    server.answer = answer
    for dataset in ("typo", "regressed", "elsewhere", "piloted"):
        project.load(dataset, pairs=text_pairs(40))
        run(dataset, mine="good")
    run("regressed", mine="worse")
    run("piloted", "--limit", 5, mine="newer")
    run("typo", mine="typo", code=1)
    # Going back on one dataset must not go back on the others.
    run("elsewhere", mine="worse")
    run("elsewhere", mine="good")

    project.load("budget", pairs=text_pairs(300, 1000))
    server.delay = lambda seen: 0.02 if seen.body["model"] == "worse" else 0
    prices = {"good": 0.01, "worse": 0.002, "third": 0.0005}
    project.configure({f"paid-{m}": server.judge(model=m, price_per_call=price) for m, price in prices.items()})
    project("judge", "--dataset", "budget", "--max-cost", 1.51, code=1)
    server.close()


def _store(project, rows):
    """Hundreds of datasets go straight into the lake, since each ingest takes a second."""
    tables = {table: [] for table in (schema.PROMPTS, schema.RESPONSES, schema.PAIRS, schema.JUDGMENTS)}
    judges = set()
    for dataset, pairs, verdicts in rows:
        for pair in pairs:
            name = {"dataset": dataset, "prompt_id": pair["id"]}
            sides = {f"response_{side}_id": pair["id"] + side for side in "ab"}
            tables[schema.PROMPTS].append({**name, "task": pair["task"]})
            tables[schema.RESPONSES] += [{**name, "response_id": side, "role": "side"} for side in sides.values()]
            labelled = {"label": pair["label"], "label_origin": "construction", "role": "pair"}
            tables[schema.PAIRS].append({**name, **sides, **labelled, "pair_id": pair["id"]})
        shared = {"dataset": dataset, "judge_version": "imported", "criterion": "overall", "origin": "given"}
        tables[schema.JUDGMENTS] += [{"status": "ok", **shared, **row, "shown_order": row["order"]} for row in verdicts]
        judges |= {row["judge"] for row in verdicts}
    described = {
        "judge_version": "imported",
        "kind": "imported",
        "mode": "pairwise",
        "settings": "{}",
        "criteria": "[]",
    }
    project.workspace.lake.commit("test", {**tables, schema.JUDGES: [{**described, "judge": name} for name in judges]})


def _contest(rng):
    """`best` is ten points ahead of three rivals, under a random mix of flaws."""
    tie_share, tasks = rng.choice([0, 0.15, 0.35]), rng.choice(["x", "xy", "xxxy", "xyz"])
    pairs = [
        {"id": f"p{n}", "task": tasks[n % len(tasks)], "label": "tie" if rng.random() < tie_share else rng.choice("AB")}
        for n in range(600)
    ]
    pairs += [{"id": f"s{n}", "task": f"stray-{n % 2}", "label": "A"} for n in range(rng.choice([0, 1, 4]))]
    verdicts = []
    for judge, skill in (("best", 0.8), ("rival-1", 0.7), ("rival-2", 0.7), ("rival-3", 0.7)):
        hedging, outage = rng.choice([0, 0, 0.3]), rng.choice([0, 0, 0.03] if judge == "best" else [0, 0.04, 0.15, 0.4])
        skipped = "y" if rng.random() < 0.2 and judge != "best" else None
        for number, pair in enumerate(pairs):
            label = rng.choice("AB") if pair["label"] == "tie" else pair["label"]
            # A hedge earns half, so the rest must be more often right to come to the same accuracy.
            right = rng.random() < (skill - hedging / 2) / (1 - hedging)
            said = "tie" if rng.random() < hedging else label if right else OTHER[label]
            rows = verdict_rows(judge, pair, said, said)
            status = "unsupported" if pair["task"] == skipped else "error" if number < 600 * outage else None
            verdicts += without_verdict(rows, status) if status else rows
    return pairs, verdicts


def _simulations(project):
    rng = random.Random(3)
    _store(project, [(f"z-contest-{n}", *_contest(rng)) for n in range(CONTESTS)])


@pytest.fixture(scope="session")
def flawed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("flawed"))
    for add in (_tasks, _failures, _ties, _little_evidence, _people, _pools, _runs, _simulations):
        add(project)
    project("check", code=1)
    return project
