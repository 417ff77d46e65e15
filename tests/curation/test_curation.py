"""From candidates to a benchmark, tournaments, and exports."""

import json
import os
import re
import shlex
import signal
import statistics
from collections import Counter

import pandas as pd
import pytest
from pytest import approx

from judgelake.system.hashing import digest
from tests.support.pages import served, visit
from tests.support.project import ROOT, Project, picture, rate_all, text_pairs, verdict_rows, wait_until
from tests.support.servers import Server

SKILLS = {"perfect": 1, "good": 0.85, "fair": 0.7, "poor": 0.5}


def candidates(prompts, size, **extra):
    return [
        {
            "id": f"c{p}-{n}",
            "prompt": f"q{p}",
            "response": f"worth {(n * 5 + p) % size} of q{p}",
            "quality": (n * 5 + p) % size,
        }
        | {"model": f"m{n % 2}", "source": "rare" if p < 2 else "common", **extra}
        for p in range(prompts)
        for n in range(size)
    ]


def by_worth(seen):
    """Right as often as its model's name says. A pointwise call gets the worth itself."""
    worths = [int(worth) for worth in re.findall(r"worth (\d+)", seen.text)]
    if len(worths) == 1:
        return f"Final Score: {worths[0] + 1}"
    is_right = int(digest(seen.text, seen.body["model"])[:4], 16) / 2**16 < SKILLS[seen.body["model"]]
    return "A" if (worths[0] > worths[1]) == is_right else "B"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    project, server = Project(tmp_path_factory.mktemp("played")), Server()
    server.answer = by_worth
    judges = {name: server.judge(model=name, price_per_call=0.01) for name in SKILLS}
    project.configure({**judges, "scorer": server.judge(mode="pointwise")})
    project.write("bench/dot.png", picture())
    pairs = [
        {
            "id": f"b{n}",
            "task": ("t2i", "A/B")[n % 2],
            "prompt": f"b{n // 3}",
            "prompt_image": "dot.png",
            "source": "s",
            "category": "c",
        }
        | {
            "response_a": f"worth {n % 3 * 2}",
            "response_b": f"worth 1 ({n})",
            "label": "A" if n % 3 else "B",
            "model_a": "m",
            "model_b": "n",
        }
        for n in range(60)
    ]
    project.load(
        "bench",
        pairs=pairs,
        ratings=[
            {"pair_id": p["id"], "rater": r, "rating": 5 if p["label"] == "A" else 1 + len(r)}
            for p in pairs
            for r in ("x", "yy")
        ],
    )
    project.load("pool", candidates=candidates(30, 8))
    project.load("small", candidates=candidates(3, 6))
    project("judge", "--dataset", "bench")
    project("tournament", "--dataset", "pool", "--judge", *SKILLS)
    project("tournament", "--dataset", "pool", "--judge", "perfect", "-n", 5)
    project("tournament", "--dataset", "small", "--judge", "perfect", "--style", "round-robin")
    project("tournament", "--dataset", "small", "--judge", "first", "-n", 3)
    project("judge", "--dataset", "small", "--judge", "scorer")
    project.configure(
        {**judges, "scorer": server.judge(mode="pointwise"), "worsened": server.judge(model="perfect", version="1")}
    )
    project("judge", "--dataset", "bench", "--judge", "worsened")
    project.configure({**judges, "scorer": server.judge(mode="pointwise"), "worsened": server.judge(model="poor")})
    project("judge", "--dataset", "bench", "--judge", "worsened")
    project("build")
    project.server = server
    yield project
    server.close()


@pytest.mark.parametrize("n", [8, 5])
def test_a_perfect_judge_always_finds_the_best_in_n_minus_one_matches(played, n):
    row = played.one("mart_knockout", dataset="pool", judge="perfect", n=n)
    assert (row.value, row.matches, row.coin_matches) == (row.oracle, 30 * (n - 1), 0)


def test_matches_are_cached_and_stay_out_of_the_benchmark(played):
    before = len(played.server.seen), played.files()
    played("tournament", "--dataset", "pool", "--judge", "good")
    assert (len(played.server.seen), played.files()) == before
    assert played.mart("fct_pairs", dataset="pool").empty
    split = played.one("mart_knockout", dataset="small", judge="first")
    assert split.matches == split.coin_matches == 6


def test_accuracy_predicts_gain(played, browser):
    rows = played.mart("mart_accuracy_vs_gain", dataset="pool", n=8)
    assert set(rows["judges"]) == {4} and rows["pearson_r"][0] == approx(
        statistics.correlation(rows["accuracy"], rows["gain"])
    )
    assert rows["pearson_r"][0] > 0.7
    with served(played, "dashboard") as url, browser.new_page() as page:
        assert "over 4 judges" in visit(page, url, "best-of-n", "dataset=pool")


def test_gate_against_an_earlier_version(played):
    flags = ("gate", "--dataset", "bench", "--judge", "worsened", "--against", "previous")
    assert "FAIL worsened is worse than worsened@1" in played(*flags, code=1).out
    assert played.one("mart_standings", scope="all", basis="strict", dataset="bench", judge="worsened").accuracy < 0.7


def load_export(project, *arguments):
    import datasets

    path = project.folder / arguments[1]
    project("export", arguments[0], path, *arguments[2:])
    kind = "json" if path.suffix == ".jsonl" else "parquet"
    return getattr(datasets.Dataset, f"from_{kind}")(str(path), cache_dir=str(project.folder / "cache"))


def test_training_exports(played):
    by_label = load_export(played, "dpo", "dpo.parquet", "--dataset", "bench")
    assert len(by_label) == 60 and (by_label[0]["chosen"], by_label[0]["images"][0].size) == ("worth 1 (0)", (32, 24))
    by_judge = load_export(played, "dpo", "judged.parquet", "--dataset", "bench", "--judge", "fair")
    assert 0 < len(by_judge) < 60 and (by_judge[0]["label_origin"], by_judge[0]["labelled_by"]) == ("model", ["fair"])
    assert ".parquet" in played("export", "dpo", played.folder / "x.jsonl", "--dataset", "bench", code=2).err

    sifted = load_export(played, "sift", "sift.jsonl", "--dataset", "small", "--judge", "perfect", "--scorer", "scorer")
    assert [(row["chosen"][:7], row["rejected"][:7], row["chosen_score"]) for row in sifted] == [
        ("worth 5", "worth 0", 6)
    ] * 3
    rewarded = load_export(played, "grpo", "grpo.jsonl", "--dataset", "small", "--judge", "perfect")
    assert len(rewarded) == 18
    for row in rewarded:
        reward = int(row["response"].split()[1]) / 5
        assert (row["reward"], row["advantage"]) == approx(
            (reward, (reward - 0.5) / statistics.stdev(n / 5 for n in range(6)))
        )


def test_responses_are_kept_by_their_score(played):
    flags = ("--dataset", "small", "--judge", "scorer")
    above = load_export(played, "responses", "above.jsonl", *flags, "--min-score", 5)
    assert sorted(above["score"]) == [5] * 3 + [6] * 3
    assert list(load_export(played, "responses", "best.jsonl", *flags, "--best")["score"]) == [6] * 3


def test_an_export_by_a_judge_counts_the_labels_that_it_contradicts(played):
    said = played("export", "dpo", played.folder / "poor.parquet", "--dataset", "bench", "--judge", "poor").err
    results = played.mart("fct_pair_results", dataset="bench", judge="poor")
    assert f"of which {(results['correct'] == 0).sum()} contradict" in said


def test_filter_touches_only_its_task(project):
    pairs = [{**pair, "label": None, "task": "xy"[n % 2]} for n, pair in enumerate(text_pairs(4))]
    project.load("d", pairs=pairs, verdicts=[v for p in pairs for j in "jk" for v in verdict_rows(j, p, "A", "A")])
    project("filter", "--judge", "j", "k", "--task", "x")
    assert [row["pair_id"] for row in project.lake("from lake.pairs where easy_side = 'A' order by all")] == [
        "p0",
        "p2",
    ]


def test_export_then_ingest_gives_the_same_marts(played, project):
    played("export", "mmrb2", project.folder / "out", "--dataset", "bench")
    project("ingest", project.folder / "out", "--dataset", "bench")
    shown = {"response_content": [["text", "x"]], "model_name": "m"}
    pair = {
        "id": "1",
        "prompt_content": [["text", "q"]],
        "response_a": shown,
        "response_b": {**shown, "model_name": "n"},
        "chosen": "A",
    }
    project("ingest", project.write("t2i.json", {"pairs": [pair]}))
    assert "CC BY-NC" in project("export", "dpo", project.folder / "no.jsonl", "--dataset", "mmrb2").err
    marts = "standings task_accuracy slices_by_basis position_bias gaps test_time_scaling human_agreement"
    for name in (*marts.split(), "rater_agreement", "generator_win_rate", "datasets", "strategies_by_basis"):
        before, after = (p.mart(f"mart_{name}", dataset="bench") for p in (played, project))
        # Imports have no latency or version.
        same = [column for column in before if column not in ("latency_s", "judge_version")]
        assert len(before)
        pd.testing.assert_frame_equal(before[same], after[same], obj=name)


def test_pairs_are_seeded_balanced_and_even_across_sources(project):
    project.load("d", candidates=candidates(20, 6))
    project("pairs", "--count", 40)
    query = """select pair_id, source, a.generator as a, b.generator as b from lake.pairs
        join lake.responses as a on a.response_id = response_a_id
        join lake.responses as b on b.response_id = response_b_id order by all"""
    made = project.lake(query)
    assert Counter(row["source"] for row in made) == {"rare": 20, "common": 20}
    sides = Counter((row["a"], row["b"]) for row in made)
    assert sides["m0", "m1"] == sides["m1", "m0"] == 10
    project("pairs", "--count", 40)
    other = Project(project.folder / "other")
    other.load("d", candidates=candidates(20, 6))
    other("pairs", "--count", 40)
    assert project.lake(query) == other.lake(query) == made


def test_reasoning_pairs_follow_mmrb2s_rule(project):
    grades = {
        "sound": "AAB",
        "fine": "BBB",
        "spare": "AAA",
        "flawed": "CCC",
        "disputed": "AAC",
        "wrong": "",
        "bare": "",
    }
    rows = [
        {
            "id": name,
            "task": "reasoning",
            "prompt": "q",
            "response": name + " because" * 12 * (name != "bare"),
            "correct": bool(given),
        }
        for name, given in grades.items()
    ]
    project.load("d", candidates=rows)
    for rater in range(3):
        rate_all(project, "d", f"r{rater}", lambda item, rater=rater: grades[item.response_id][rater])
    project("pairs")
    project("pairs")
    made = project.lake(
        "select if(label = 'A', response_a_id, response_b_id) as chosen, if(label = 'A', response_b_id, "
        "response_a_id) as rejected from lake.pairs"
    )
    assert sorted(row["rejected"] for row in made) == ["flawed", "wrong"]
    assert len({row["chosen"] for row in made} & {"sound", "fine", "spare"}) == 2


def solver():
    """Takes a good or a bad first step by turns. After the good one, three rollouts in four are right."""

    def answer(seen):
        sample = seen.body["seed"]
        if "Step 2: so" in seen.text or "Step 1: good" in seen.text:
            return f"Step 2: so\nFinal Answer: {4 if sample < 3 else 5}"
        if "Step 1: bad" in seen.text:
            return "Step 2: so\nFinal Answer: 5"
        return f"Step 1: {('good', 'bad')[sample % 2]}\nStep 2: so\nFinal Answer: {4 + sample % 2}"

    return answer


def test_step_values_survive_a_kill(project, server):
    project.load(
        "d", "--format", "prompts", prompts=[{"id": n, "prompt": f"{n}: 2 + 2?", "reference": "4"} for n in range(12)]
    )
    project.configure({"solver": server.judge(seed=0, concurrency=4)})
    server.answer, server.delay = solver(), 0.15
    process = project.spawn("grow", "--generator", "solver", "--width", 2)
    wait_until(lambda: len(server.seen) > 100)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    server.delay = 0
    project("grow", "--generator", "solver", "--width", 2)
    assert 12 * (2 + 2 * 4) <= len(server.seen) < 12 * 10 + 60
    project("export", "steps", project.folder / "steps.jsonl")
    rows = [json.loads(line) for line in (project.folder / "steps.jsonl").read_text().splitlines()]
    assert Counter((*row["earlier_steps"], row["step"], row["value"]) for row in rows) == {
        ("Step 1: good", 0.75): 12,
        ("Step 1: bad", 0): 12,
        ("Step 1: good", "Step 2: so\nFinal Answer: 4", 1): 12,
        ("Step 1: bad", "Step 2: so\nFinal Answer: 5", 0): 12,
    }
    calls = len(server.seen)
    project("generate", "--generator", "solver", "-n", 2, "--steps")
    assert len(server.seen) == calls and project.count("lake.responses where role = 'candidate' and correct") == 12


def test_the_walk_through_runs(project, monkeypatch):
    guide = (ROOT / "docs/own-benchmark.md").read_text().partition("\n## How")[0]
    project.folder.joinpath("candidates.csv").write_text(re.search(r"```csv\n(.*?)```", guide, re.DOTALL)[1])
    project.configure(text=re.search(r"```toml\n(.*?)```", guide, re.DOTALL)[1])
    monkeypatch.chdir(project.folder)
    commands = [shlex.split(line, comments=True)[1:] for line in re.findall(r"^judgelake .*", guide, re.MULTILINE)]
    assert len(commands) >= 7
    for command in commands:
        if command == ["annotate"]:
            rate_all(project, "candidates", "rater", lambda item: "1")
        else:
            project(*command)
    funnel = project.mart("mart_curation_funnel").set_index("step")
    assert (
        funnel.loc["easy", "removed"] > 0
        and funnel.loc["no_majority", "remaining"] == 8 - funnel.loc["easy", "removed"] > 0
    )
    assert (project.folder / "benchmark/general.json").exists() and len(project.mart("mart_knockout")) == 1
