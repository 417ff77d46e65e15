"""The answer and the gate, on data whose truth is known by construction."""

import itertools
import json
import math
import re
import statistics
from collections import defaultdict

import pytest
from pytest import approx

from judgelake import JudgelakeError, api
from tests.support.flawed import CONTESTS


def answer(project, dataset, *flags):
    found = json.loads(project("answer", "--dataset", dataset, "--output", "json", *flags).out)
    return found | {"text": " ".join(line for lines in found["sections"].values() for line in lines)}


def gate(project, dataset, judge, *flags, code):
    return json.loads(
        project("gate", "--dataset", dataset, "--judge", judge, "--output", "json", *flags, code=code).out
    )


@pytest.mark.parametrize(
    ("dataset", "pick", "tied", "said"),
    [
        ("skipped-task", "strong", [], "No other judge can take all these tasks"),
        ("stray-pair", "better", [], "under 10 prompts beside a far larger task: Chat"),
        ("hard-errors", "complete", [], "times-out shows 87.5%, but not on the same pairs"),
        ("equal-scores", "likert", [], "76.5%"),
        ("one-order", None, [], "Run the other order"),
        ("half-errors", "honest", [], "under 95% of one of the two orders: lazy"),
        ("tie-labels", "good", [], "75.0% of the time"),
        ("baselines", "x", [], "y, is measurably worse"),
        ("length-wins", None, [], 'the baseline "longer"'),
        ("one-prompt", None, [], "One prompt gives no interval"),
        ("many-coins", None, [], "best of 12 judges often looks this good by luck"),
        ("cheap-tied", "big", ["small"], "small, at $0.0040 per 1,000 pairs. It could really be up to"),
        ("shared-prompts", "x", ["y"], "from 100 prompts"),
        ("identical", "big", ["small"], "up to 14.8 points worse"),
        ("position", "leaning", [], "it favours the response shown first"),
        ("length-one", "fair", [], "Length: too few pairs"),
        ("failed-check", "sound-0", ["sound-1", "sound-2"], "best of 3 close judges"),
        ("typo", "mine", [], "has no usable reply"),
        ("regressed", "mine", [], "An earlier version was better"),
        ("piloted", None, [], "covered less than the one before it: 5 labelled pairs, against 40"),
    ],
)
def test_the_advice(flawed, dataset, pick, tied, said):
    found = answer(flawed, dataset)
    assert (found["pick"], found["tied"]) == (pick, tied) and said in found["text"]
    assert found["headline"].startswith(f"Use {pick}" if pick else "Cannot tell")
    assert pick or "load_judge" not in found["text"]
    standings = flawed.mart("mart_standings", dataset=dataset, is_default=True)
    assert list(standings[standings["is_pick"]]["judge"]) == ([pick] if pick else [])


def test_a_small_task_is_named_and_left_out_of_the_default_scope_only(flawed):
    assert "small_task" in answer(flawed, "stray-pair")["warnings"] and "differ only in case" in flawed.stray_notes
    assert flawed.one(
        "mart_standings", scope="all", basis="strict", dataset="stray-pair", judge="better"
    ).accuracy == approx(0.425)
    assert "can swing the mean" in answer(flawed, "stray-pair", "--scope", "all")["text"]
    assert "task:chat" in flawed("answer", "--dataset", "stray-pair", "--scope", "task:caht", code=2).err


def test_skipping_work_wins_no_rank(flawed):
    for dataset, judge in (("skipped-task", "text-only"), ("half-errors", "lazy")):
        assert (
            flawed.mart("mart_standings", scope="all", basis="strict", dataset=dataset, judge=judge)["rank"]
            .isna()
            .all()
        )
    assert flawed.one("mart_standings", scope="all", basis="strict", dataset="hard-errors", rank=1).judge == "complete"
    assert flawed.one("mart_task_accuracy", dataset="hard-errors", rank=1).judge == "complete"


def test_one_basis_throughout(flawed):
    decisive, strict = answer(flawed, "tie-labels"), answer(flawed, "tie-labels", "--basis", "strict")
    assert (decisive["pairs"], decisive["chance"], strict["pairs"]) == (600, 0.5, 920)
    assert strict["chance"] == approx(320 / 920) and "always saying tie gets 34.8%" in strict["text"]
    assert flawed.one(
        "mart_standings", scope="all", basis="strict", dataset="tie-labels", judge="good"
    ).accuracy == approx(450 / 920)
    assert "34.8% of the labels are ties" in decisive["text"] and "allow_ties" in decisive["text"]
    assert "allow_ties" not in answer(flawed, "cheap-tied")["text"]
    for found, accuracy in ((decisive, 0.75), (strict, 450 / 920)):
        where = {"dataset": "tie-labels", "basis": found["basis"]}
        cascade = flawed.one("mart_strategies_by_basis", **where, kind="cascade")
        assert cascade.accuracy == approx(cascade.leader_accuracy) == approx(accuracy, abs=0.05)
        assert 'load_judge("small>good")' in found["text"] and "More accurate" not in found["text"]
        assert flawed.one("mart_calibration_by_basis", **where).accuracy == approx(accuracy)


def test_the_cheapest_of_the_tied_is_named(flawed):
    found = answer(flawed, "cheap-tied")
    assert found["cheapest"] == "small" and found["headline"] == "Use big."
    assert "or small, which costs less" in answer(flawed, "cheap-tied", "--margin", 3)["headline"]
    assert answer(flawed, "identical")["cheapest"] is None


def test_a_judge_that_fails_a_check_is_in_no_advice(flawed):
    assert flawed.one("mart_standings", dataset="failed-check", is_default=True, rank=1).set_aside == "fails_check"
    strategies = flawed.mart("mart_strategies_by_basis", basis="decisive", dataset="failed-check")
    assert "jury" in set(strategies["kind"]) and not strategies["strategy"].str.contains("flaky").any()


def test_no_interval_has_zero_width_or_leaves_its_scale(flawed):
    for mart, low, high in (
        ("mart_comparison_by_basis", -1, 1),
        ("mart_position_bias", 0, 1),
        ("mart_standings", 0, 1),
        ("mart_best_of_n", 0, 1),
    ):
        rows = flawed.mart(mart).dropna(subset="ci_low")
        assert (
            len(rows)
            and ((low <= rows["ci_low"]) & (rows["ci_low"] < rows["ci_high"]) & (rows["ci_high"] <= high)).all()
        )
    assert flawed.one("mart_comparison_by_basis", scope="all", basis="strict", dataset="one-flip").p_value == 1


def test_a_judge_and_a_rater_meet_the_same_others(flawed):
    votes, said = defaultdict(list), {(v["judge"], v["pair_id"]): v["verdict"] for v in flawed.people["verdicts"][::2]}
    for rating in flawed.people["ratings"]:
        votes[rating["pair_id"]].append("A" if rating["rating"] == 5 else "B")
    meetings = [(pair, *two) for pair, given in votes.items() for two in itertools.permutations(given, 2)]
    rows = {j: flawed.one("mart_judge_rater_agreement", dataset="people", judge=j) for j in ("oracle", "a-person")}
    for judge, row in rows.items():
        assert row.rater_agreement == approx(statistics.fmean(own == other for _, own, other in meetings))
        assert row.judge_agreement == approx(
            statistics.fmean(said[judge, pair] == other for pair, _, other in meetings)
        )
    assert rows["a-person"].ci_low < 0 < rows["a-person"].ci_high and rows["oracle"].ci_low > 0


def test_best_of_n_over_all_pools(flawed):
    scores = {(row["judge"], row["response_id"]): row["score"] for row in flawed.pools["scores"]}
    pools = [flawed.pools["candidates"][start : start + 4] for start in range(0, 400, 4)]
    for judge in ("informative", "coin-that-fails"):
        values = []
        for pool in pools:
            given = [-math.inf if scores[judge, c["id"]] is None else scores[judge, c["id"]] for c in pool]
            values.append(statistics.fmean(c["correct"] for c, s in zip(pool, given, strict=True) if s == max(given)))
        row = flawed.one("mart_best_of_n", dataset="pools", judge=judge, is_main_n=True)
        assert (row.n, row.all_pools, row.all_value) == (4, 100, approx(statistics.fmean(values)))
        assert row.rests_on_failures == (judge == "coin-that-fails")


def test_current_is_per_dataset(flawed):
    models = flawed.mart("dim_judges", judge="mine").set_index("judge_version")["model"]
    current = flawed.mart("dim_dataset_judges", judge="mine", is_current=True).set_index("dataset")["judge_version"]
    assert dict(current.map(models)) == {"typo": "good", "regressed": "worse", "elsewhere": "good", "piloted": "newer"}
    assert flawed.one("mart_standings", scope="all", basis="strict", dataset="typo").accuracy == 1


def test_a_budget_buys_an_answer(flawed):
    seen = flawed.lake(
        "select judge, list_sort(list(pair_id)) as pairs from lake.judgments where dataset = 'budget' group by all"
    )
    # A pair costs 2.5 cents for all three, so $1.51 buys 60 pairs, and for the cheap judges perhaps one more.
    assert len(seen) == 3 and all(
        len(row["pairs"]) in (120, 122) and row["pairs"][::2] == row["pairs"][1::2] for row in seen
    )
    assert flawed.mart("mart_spend", dataset="budget")["cost_usd"].sum() <= 1.51 + 1e-9
    found = answer(flawed, "budget")
    assert (found["scope"], found["pairs"], found["cheapest"]) == ("common", 60, "paid-third")
    assert "60 of 300 labelled pairs" in found["text"] and "paid-worse" not in found["tied"]


def test_the_gate(flawed):
    assert "must share 95%" in gate(flawed, "pilot", "new", "--against", "old", code=1)["conditions"][0]["reason"]
    found = gate(flawed, "one-flip", "new", "--against", "old", "--max-drop", 1, code=0)
    assert (found["passed"], found["warnings"], found["basis"]) == (True, ["small_task"], "strict")

    [condition] = gate(flawed, "cheap-tied", "small", "--against", "big", code=1)["conditions"]
    loss = -100 * condition["ci_low"]
    assert condition["outcome"] == "cannot_tell" and loss > 10
    gate(flawed, "cheap-tied", "small", "--against", "big", "--max-drop", loss - 0.1, code=1)
    gate(flawed, "cheap-tied", "small", "--against", "big", "--max-drop", loss + 0.1, code=0)
    assert gate(flawed, "hard-errors", "times-out", "--against", "complete", code=1)["outcome"] == "fail"
    gate(flawed, "hard-errors", "times-out", "--against", "complete", "--max-drop", 4, code=0)

    gate(flawed, "tie-labels", "good", "--min-accuracy", 0.7, code=1)
    gate(flawed, "tie-labels", "good", "--min-accuracy", 0.7, "--basis", "decisive", code=0)
    gate(flawed, "regressed", "mine", "--against", "previous", code=1)
    gate(flawed, "elsewhere", "mine", "--against", "previous", code=0)
    assert gate(flawed, "typo", "mine", "--min-accuracy", 0.5, code=1)["conditions"][0]["name"] == "latest_version"
    assert re.search("needs --against", flawed("gate", "--judge", "x", "--max-drop", 1, code=2).err)


def test_a_judge_ten_points_ahead_is_the_pick_whatever_the_flaws(flawed):
    decisions = flawed.mart("mart_decisions", is_default=True)
    picks = decisions[decisions["dataset"].str.startswith("z-contest")]["pick"]
    assert len(picks) == CONTESTS and (picks == "best").mean() >= 0.9


def test_a_cheap_judge_that_is_far_behind_hides_no_cascade(flawed):
    found = answer(flawed, "far-behind")
    assert (found["tied"], found["headline"]) == (["cheap"], "Use dear.") and 'load_judge("cheap>dear")' in found[
        "text"
    ]


def test_a_slice_is_weak_against_the_rest_of_its_task(flawed):
    assert 'Where the category is "odd", it gets only 52.5%' in answer(flawed, "weak-slice")["text"]


def test_an_error_in_python_names_arguments_and_not_flags(flawed):
    with pytest.raises(JudgelakeError, match=r"^`max_drop` needs `against`"):
        api.gate("big", flawed.root, max_drop=1)
    assert "--max-drop needs --against" in flawed("gate", "--judge", "big", "--max-drop", 1, code=2).err
