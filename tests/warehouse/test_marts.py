"""The marts on seeded data, against plain computations and known truths."""

import hashlib
import itertools
import math
import statistics
from collections import Counter, defaultdict

import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.multitest import multipletests

from tests.support import reference

JUDGES = ("one", "three", "five", "scorer")
TASKS = "xyz"


def in_task(task):
    return lambda pair: pair["task"] == task


def bounds(row, value="accuracy"):
    return getattr(row, value), row.ci_low, row.ci_high


@pytest.mark.parametrize("judge", JUDGES)
def test_accuracy_and_intervals(simulated, judge):
    data, project = simulated.data["messy"], simulated.project
    where = {"dataset": "messy", "judge": judge, "basis": "strict"}
    groups = {task: reference.credits(data, judge, in_task(task)) for task in TASKS}
    for task, rows in groups.items():
        row = project.one("mart_standings", scope=f"task:{task}", **where)
        assert bounds(row) == approx(reference.share_interval([(1, rows)]))
        labelled = sum(bool(pair["label"]) and pair["task"] == task for pair in data["pairs"])
        assert row.coverage == approx(len({pair["id"] for pair, _ in rows}) / labelled)
    overall = project.one("mart_standings", scope="all", **where)
    assert bounds(overall) == approx(reference.share_interval([(1 / 3, rows) for rows in groups.values()]))
    part = project.one("mart_slices_by_basis", task="x", slice="s", **where)
    assert bounds(part) == approx(reference.share_interval([(1, [r for r in groups["x"] if r[0]["source"] == "s"])]))


def test_answer_rate_ties_and_the_mmrb2_rule(simulated):
    data = simulated.data["messy"]
    labels = {pair["id"]: pair["label"] for pair in data["pairs"] if pair["label"] and pair["task"] == "x"}
    slots = [
        (labels[key[0]], samples) for key, samples in reference.slots_of(data, "three").items() if key[0] in labels
    ]

    def mean(value):
        return statistics.fmean(statistics.fmean(value(label, v) for v in samples) for label, samples in slots)

    row = simulated.project.one("mart_task_accuracy", dataset="messy", task="x", judge="three")
    assert row.answer_rate == approx(mean(lambda label, verdict: verdict is not None))
    assert row.tie_rate == approx(mean(lambda label, verdict: verdict == "tie"))
    assert row.accuracy_half_ties == approx(
        mean(lambda label, verdict: 1 if verdict == label else 0.5 * (verdict == "tie"))
    )
    firsts = [
        v
        for v in data["verdicts"]
        if v["judge"] == "three" and v["sample"] == 0 and v["pair_id"] in labels and v["verdict"]
    ]
    shown = [
        reference.TURNED.get(labels[v["pair_id"]], "tie") if v["order"] == "reverse" else labels[v["pair_id"]]
        for v in firsts
    ]
    assert row.accuracy_mmrb2 == approx(
        statistics.fmean(v["verdict"] == label for v, label in zip(firsts, shown, strict=True))
    )


def test_one_right_verdict_in_two_thousand(simulated):
    row = simulated.project.one("mart_task_accuracy", dataset="mute")
    assert (row.accuracy, row.accuracy_mmrb2, row.pairs) == (0.0005, 1, 1000)
    report = simulated.project("check", code=1).out
    assert "FAILURE unusable_verdicts in mute" in report and "mostly-mute: 1,999 of 2,000" in report


def test_planted_biases_are_recovered(simulated):
    first = simulated.project.one("mart_position_bias", dataset="planted", judge="likes-first")
    assert first.ci_low < 0.7 < first.ci_high < first.ci_low + 0.06
    assert first.consistency == approx(0.6, abs=0.03)
    images = simulated.project.one("mart_modality_bias", dataset="planted", judge="likes-images")
    assert images.ci_low < 0.4 < images.ci_high < images.ci_low + 0.08
    fair = simulated.project.one("mart_position_bias", dataset="planted", judge="likes-images")
    assert fair.ci_low < 0.5 < fair.ci_high
    assert simulated.project.mart("mart_position_bias", dataset="messy", judge="scorer").empty


def test_length_gap(simulated):
    rows = reference.credits(
        simulated.data["messy"], "five", lambda pair: pair["task"] == "x" and pair["label"] != "tie"
    )

    def lead(pair):
        return (len(pair["response_a"]) - len(pair["response_b"])) * (1 if pair["label"] == "A" else -1)

    groups = [[row for row in rows if lead(row[0]) * sign > 0] for sign in (1, -1)]
    row = simulated.project.one("mart_gaps", dataset="messy", task="x", judge="five", basis="strict", feature="length")
    assert bounds(row, "gap") == approx(reference.gap_interval(*groups))


@pytest.mark.parametrize(("judge", "task"), list(itertools.product(JUDGES, TASKS)))
def test_scaling_equals_enumeration(simulated, judge, task):
    data = simulated.data["messy"]
    pairs = {pair["id"]: pair for pair in data["pairs"] if pair["task"] == task and pair["label"] in ("A", "B")}
    slots = [(pairs[key[0]], samples) for key, samples in reference.slots_of(data, judge).items() if key[0] in pairs]
    usual = min(Counter(len(samples) for _, samples in slots).items(), key=lambda item: (-item[1], item[0]))[0]

    def credit(pair, samples, k):
        if judge == "scorer":
            usable = [both for both in reference.scores_of(data, judge)[pair["id"]][:k] if None not in both]
            return sum(a - b for a, b in usable) * (1 if pair["label"] == "A" else -1) > 0
        tallies = [
            (drawn.count(pair["label"]), drawn.count(reference.TURNED[pair["label"]]))
            for drawn in itertools.combinations(samples, k)
        ]
        return statistics.fmean(1 if right > wrong else 0.5 if right == wrong > 0 else 0 for right, wrong in tallies)

    curve = simulated.project.mart("mart_test_time_scaling", dataset="messy", task=task, judge=judge)
    assert list(curve["k"]) == list(range(1, usual + 1))
    for row in curve.itertuples():
        rows = [(pair, credit(pair, samples, row.k)) for pair, samples in slots if len(samples) >= usual]
        assert (row.slots, *bounds(row)) == approx((len(rows), *reference.share_interval([(1, rows)])))


@pytest.mark.parametrize("task", [None, *TASKS])
def test_paired_comparisons(simulated, task):
    data, scope = simulated.data["messy"], f"task:{task}" if task else "all"
    found = simulated.project.mart("mart_comparison_by_basis", dataset="messy", scope=scope, basis="strict")
    assert list(zip(found["judge_a"], found["judge_b"], strict=True)) == list(itertools.combinations(sorted(JUDGES), 2))
    for row in found.itertuples():
        a, b = (reference.credits(data, judge) for judge in (row.judge_a, row.judge_b))
        both = {pair["id"] for pair, _ in a} & {pair["id"] for pair, _ in b}
        groups = [
            [[r for r in rows if r[0]["id"] in both and r[0]["task"] == each] for rows in (a, b)]
            for each in task or TASKS
        ]
        assert (*bounds(row, "difference"), row.p_value) == approx(reference.difference_interval(groups))
    assert list(found["p_adjusted"]) == approx(multipletests(found["p_value"], method="holm")[1])


def test_difference_agrees_with_statsmodels(simulated):
    data = simulated.data["gap"]
    rows = pd.DataFrame(
        [
            (pair["prompt_id"], value, judge == "better")
            for judge in ("better", "worse")
            for pair, value in reference.credits(data, judge)
        ]
    )
    clusters = {"groups": rows[0].astype("category").cat.codes}
    fit = sm.OLS(rows[1], sm.add_constant(rows[2].astype(float))).fit(cov_type="cluster", cov_kwds=clusters, use_t=True)
    row = simulated.project.one("mart_comparison_by_basis", dataset="gap", scope="all", basis="decisive")
    # statsmodels also scales the variance by (N - 1)/(N - 2).
    assert bounds(row, "difference") == approx((fit.params.iloc[1], *fit.conf_int().iloc[1]), rel=1e-4)
    verdicts = [[samples[0] for samples in reference.slots_of(data, judge).values()] for judge in ("better", "worse")]
    assert row.kappa == approx(cohens_kappa(pd.crosstab(*verdicts).to_numpy()).kappa)
    assert row.agreement == approx(statistics.fmean(a == b for a, b in zip(*verdicts, strict=True)))


def test_a_five_point_gap_is_found(simulated):
    row = simulated.project.one("mart_comparison_by_basis", scope="all", basis="strict", dataset="gap")
    assert row.pairs == approx(4000, abs=100) and row.p_adjusted < 0.001 and row.ci_low < 0.05 < row.ci_high
    assert not simulated.project.one(
        "mart_standings", scope="all", basis="strict", dataset="gap", judge="worse"
    ).is_tied


def test_pairs_needed_to_separate(simulated):
    found = simulated.project.mart(
        "mart_comparison_by_basis", scope="all", basis="strict", dataset="priced"
    ).sort_values("p_value")
    row = found.iloc[-1]
    error = (row.ci_high - row.difference) / stats.t.ppf(0.975, row.prompts - 1)
    total = sm.stats.NormalIndPower().solve_power(
        abs(row.difference) / (error * math.sqrt(row.pairs)), alpha=0.05 / 2, power=0.8, ratio=0, alternative="larger"
    )
    assert {row.judge_a, row.judge_b} == {"dear", "near"} and row.pairs + row.more_pairs_needed == approx(
        total, rel=0.01
    )
    board = simulated.project.mart("mart_standings", scope="all", basis="strict", dataset="priced").set_index("judge")
    assert dict(board["is_tied"] | board["is_pick"]) == {"cheap": False, "dear": True, "near": True}
    assert dict(board["cost_per_1000_pairs"]) == {"cheap": 2, "dear": 20, "near": 8}


def test_strategies_replay_saved_verdicts(simulated):
    data, project = simulated.data["priced"], simulated.project
    prompts = project.mart("fct_pairs", dataset="priced").set_index("pair_id")["prompt_id"]
    held_out = [pair for pair in data["pairs"] if hashlib.md5(prompts[pair["id"]].encode()).digest()[0] % 2]
    slots = {judge: reference.slots_of(data, judge) for judge in ("cheap", "near", "dear")}

    def lead(judge, pair):
        return sum(1 if slots[judge][pair["id"], order][0] == pair["label"] else -1 for order in ("forward", "reverse"))

    def credit(votes):
        return 1 if votes > 0 else 0.5 * (votes == 0)

    def check(name, value, cost):
        row = project.one("mart_strategies_by_basis", dataset="priced", scope="all", basis="decisive", strategy=name)
        assert bounds(row) == approx(reference.share_interval([(1, [(pair, value(pair)) for pair in held_out])]))
        assert row.cost_per_1000_pairs == approx(cost)

    check("dear, once", lambda pair: (lead("dear", pair) + 2) / 4, 10)
    check("dear, both orders", lambda pair: credit(lead("dear", pair)), 20)
    check(
        "cheap, 3 samples",
        lambda pair: statistics.fmean(
            slots["cheap"][pair["id"], o].count(pair["label"]) >= 2 for o in ("forward", "reverse")
        ),
        3,
    )
    handed_over = statistics.fmean(lead("cheap", pair) == 0 for pair in held_out)
    check("cheap, then dear", lambda pair: credit(lead("cheap", pair) or lead("dear", pair)), 2 + 20 * handed_over)
    jury = project.one("mart_strategies_by_basis", basis="decisive", dataset="priced", kind="jury")
    check(jury.strategy, lambda pair: credit(sum(lead(judge, pair) for judge in slots)), 30)
    assert jury.effective_votes > 2.5

    every = project.mart("mart_strategies_by_basis", basis="decisive", dataset="priced")
    assert list(every[every["is_chosen"]]["accuracy_when_choosing"]) == [every["accuracy_when_choosing"].max()]
    assert set(every[every["kind"] == "both_orders"]["on_frontier"]) == {False}
    assert project.one(
        "mart_strategies_by_basis", basis="decisive", dataset="priced", strategy="cheap, once"
    ).on_frontier


def test_three_copies_are_one_vote(simulated):
    assert (
        simulated.project.one(
            "mart_strategies_by_basis", basis="decisive", dataset="copies", kind="jury"
        ).effective_votes
        == 1
    )
    rows = simulated.project.mart("mart_comparison_by_basis", scope="all", basis="strict", dataset="copies")
    assert set(rows["p_value"]) == set(rows["agreement"]) == set(rows["error_correlation"]) == {1}


def test_calibration_and_abstention(simulated):
    data = simulated.data["messy"]
    labels = {pair["id"]: pair["label"] for pair in data["pairs"] if pair["label"]}
    attempts = [
        v
        for v in data["verdicts"]
        if v["judge"] == "five" and v["pair_id"] in labels and v["status"] not in reference.NOT_ATTEMPTS
    ]
    right = defaultdict(list)
    for row in (row for row in attempts if row["verdict"]):
        verdict = reference.TURNED.get(row["verdict"], "tie") if row["order"] == "reverse" else row["verdict"]
        right[row["confidence"]].append(verdict == labels[row["pair_id"]])
    assert simulated.project.one(
        "mart_calibration_by_basis", basis="strict", dataset="messy", judge="five", confidence_from=0.7
    ).accuracy == approx(statistics.fmean(right[0.7]))
    row = simulated.project.one(
        "mart_abstention_by_basis", basis="strict", dataset="messy", judge="five", min_confidence=0.9
    )
    sure = right[0.9] + right[1]
    assert (row.coverage, row.accuracy) == approx((len(sure) / len(attempts), statistics.fmean(sure)))


def test_best_of_n_equals_enumeration(simulated):
    data = simulated.data["pools"]
    scores, pools = defaultdict(list), defaultdict(list)
    for row in data["scores"]:
        scores[row["judge"], row["response_id"]].append(row["score"])
    for row in data["candidates"]:
        pools[row["prompt"]].append(row)
    combine = {"min": min, "product": math.prod, "mean": statistics.fmean, "last": lambda steps: steps[-1]}
    combine |= {f"last_{n}": lambda steps, n=n: statistics.fmean(steps[-n:]) for n in (2, 4, 8)}
    found = simulated.project.mart("mart_best_of_n", dataset="pools")
    assert len(found) == (2 + len(combine)) * 6
    for row in found.itertuples():
        values = []
        for pool in (pool for pool in pools.values() if len(pool) >= row.n):
            given = [scores[row.judge, candidate["id"]] for candidate in pool]
            rated = [
                combine[row.aggregation](s) if row.judge == "prm" else statistics.fmean(s[: row.samples]) for s in given
            ]
            draws = []
            for drawn in itertools.combinations(zip(rated, (c["quality"] for c in pool), strict=True), row.n):
                tops = [worth for score, worth in drawn if score == max(drawn)[0]]
                worths = [worth for _, worth in drawn]
                draws.append(
                    (statistics.fmean(tops), tops[0] * (len(tops) == 1), statistics.fmean(worths), max(worths))
                )
            values.append([statistics.fmean(column) for column in zip(*draws, strict=True)])
        assert (row.pools, row.pools_left_out) == (len(values), len(pools) - len(values))
        assert [row.value, row.value_strict, row.random, row.oracle] == approx(
            [statistics.fmean(c) for c in zip(*values, strict=True)]
        )


def test_a_judge_is_not_ranked_on_its_own_labels(simulated):
    author, other = (
        simulated.project.one("mart_standings", scope="all", basis="strict", dataset="own-labels", judge=j)
        for j in ("author", "other")
    )
    assert (author.pairs, other.pairs, other.rank) == (10, 20, 1) and pd.isna(author.rank)
    assert math.isnan(other.cost_per_1000_pairs)


def test_labels_from_ratings_and_the_funnel(simulated):
    pairs = simulated.project.mart("fct_pairs", dataset="rated").set_index("pair_id")
    assert dict(pairs["label"].fillna(pairs["no_label_reason"])) == {
        "kept": "A",
        "kept-b": "B",
        "few": "too_few_raters",
        "spread": "spread",
        "midpoint": "midpoint",
        "split": "no_majority",
        "none": "unrated",
    }
    assert list(simulated.project.mart("mart_curation_funnel", dataset="rated")["remaining"]) == [7, 7, 6, 5, 4, 3, 2]
    third = simulated.project.one("mart_rater_agreement", dataset="rated", rater="r2")
    assert (third.rater_pairs, third.agreement) == (4, 0)


def test_declared_weights_combine_criteria(simulated):
    assert sorted(simulated.project.mart("fct_response_scores", dataset="weighted")["score"]) == [2.75, 3.25]
    row = simulated.project.one("mart_task_accuracy", dataset="weighted")
    assert row.accuracy == 1 and math.isnan(row.ci_low)
