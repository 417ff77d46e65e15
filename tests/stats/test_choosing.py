"""Races, juries and searches for a prompt, as functions of arrays."""

import random
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression

from judgelake.runner.labelled import Labelled
from judgelake.stats import gaps, jury, racing
from judgelake.stats.clusters import Clusters
from judgelake.tuning import instructions, search
from judgelake.wording.strategies import Juror, jurors_in, jury_text
from tests.support.project import shared_data
from tests.support.public_data import read_json

OWN_TASKS = ("Natural", "Neighbor", "GPTInst", "GPTOut", "Manual")


def of_scores(scores):
    """From judges by prompts by candidates, of which the first is the best."""
    leads = (scores[..., :1] - scores[..., 1:]).reshape(len(scores), -1)
    prompt = np.arange(leads.shape[1]) // (scores.shape[2] - 1)
    return np.nan_to_num(leads), np.isfinite(leads), True, prompt, np.nan_to_num((np.sign(leads) + 1) / 2)


@cache
def rewardbench(sizes=("full", "mini")):
    names = ("base_both_k8", "base_claude_both_k8", "criteria_both_k8")
    files = [
        {(r["subset"], r["id"]): r for r in read_json(f"rb2_ensembling/{n}.jsonl") if not r["refused"]} for n in names
    ]
    shared = sorted(set.intersection(*map(set, files)))
    first = [[[own[0] for own in rows[key][f"{size}_scores"]] for key in shared] for rows in files for size in sizes]
    return of_scores(np.array(first, float))


def rewardmath():
    files = sorted(shared_data("rewardmath/RewardMATH").iterdir())
    rows = [read_json(f"rewardmath/RewardMATH/{file.name}") for file in files]
    return of_scores(np.array([[[np.min(score) for score in row["score"]] for row in own] for own in rows]))


@cache
def llmbar():
    pairs = pd.DataFrame(read_json("llmbar/pairs.jsonl")).query("task in @OWN_TASKS")
    rows = pd.DataFrame(read_json("llmbar/verdicts.jsonl")).merge(pairs, left_on="pair_id", right_on="id")
    side = rows["verdict"].map({"A": 1, "B": -1}).fillna(0) * rows["order"].map({"forward": 1, "reverse": -1})
    rows = rows.assign(vote=side * rows["label"].map({"A": 1, "B": -1}), is_usable=side != 0)
    votes, usable, right = (
        rows.assign(is_right=rows["vote"] > 0).pivot_table(name, "judge", "pair_id")
        for name in ("vote", "is_usable", "is_right")
    )
    return (
        votes.to_numpy(),
        usable.to_numpy() > 0,
        False,
        np.arange(votes.shape[1]),
        right.to_numpy(),
        list(votes.index),
    )


def ballots_of(votes, is_usable, is_scorer, prompt, sides=1, seed=0):
    fold = np.random.default_rng(seed).permutation(prompt.max() + 1)[prompt] % jury.FOLDS
    return jury.Ballots(votes, is_usable, np.full(len(votes), is_scorer), sides, prompt, fold)


def measured(votes, is_usable, is_scorer, prompt, credit, *_):
    ballots, ones = ballots_of(votes, is_usable, is_scorer, prompt), np.ones(len(prompt))
    found = ballots.jury()
    gap = gaps.paired_gap(
        Clusters(prompt), found.credit if found else 0 * ones, ones, ballots.best_single(credit), ones
    )
    return 100 * gap.first, 100 * gap.second, bool(gaps.one_sided_low(gap, gap.value) > 0)


@pytest.mark.parametrize(
    ("data", "least", "single", "is_better"),
    [
        (rewardbench, 93.6, 90.8, True),
        (lambda: rewardbench(("mini",)), 92.3, 89.6, True),
        (rewardmath, 76.9, 76.0, None),
        (llmbar, 83.0, 84.5, False),
    ],
)
def test_a_jury_reaches_the_reference_figures(data, least, single, is_better):
    found = measured(*data())
    assert found[0] >= least and found[1] == approx(single, abs=1.5) and is_better in (None, found[2])


def test_a_jury_of_coins_is_no_better_than_one():
    found = []
    for seed in range(200):
        votes = np.random.default_rng(seed).choice([-1.0, 1.0], (20, 100))
        found.append(measured(votes, votes != 0, False, np.arange(100), (votes + 1) / 2))
    accuracy, _, is_better = np.mean(found, axis=0)
    assert accuracy <= 52 and is_better <= 0.05


def test_a_jurys_weights_agree_with_scikit_learn_and_keep_to_a_budget():
    votes, is_usable, _, prompt, _ = rewardbench()
    ballots = ballots_of(votes, is_usable, True, prompt)
    found = ballots.jury()
    x = np.tanh(votes[list(found.members)].T / found.scales)
    fit = LogisticRegression(fit_intercept=False, tol=1e-10).fit(
        [*x, *-x], np.repeat([1, 0], len(x)), np.full(2 * len(x), 1 / 6)
    )
    assert found.weights == approx(fit.coef_[0], abs=1e-4)
    prices = np.array([10, 1, 10, np.nan, 10, 2])
    assert ballots.jury(prices, 5).members == (1, 5) and ballots.jury(prices, 0.5) is None


@pytest.mark.parametrize(("data", "recall", "precision"), [(rewardbench, 0.8, 0.65), (llmbar, 0.45, 0.22)])
def test_flipped_labels_are_suspected(data, recall, precision):
    (votes, is_usable, is_scorer, prompt, *_), shares = data(), []
    for seed in range(8):
        is_flipped = np.random.default_rng(seed).random(len(prompt)) < 0.05
        support = ballots_of(votes, is_usable, is_scorer, prompt, 1 - 2 * is_flipped, seed).jury().support
        listed, _ = jury.suspects(support, np.ones(len(prompt), bool), prompt)
        shares.append((is_flipped[listed].sum() / is_flipped.sum(), is_flipped[listed].mean()))
    assert (np.mean(shares, axis=0) >= (recall, precision)).all()


def test_a_jurys_name_holds_any_judges_name():
    jurors = [Juror("a,b=c%2C>d", 1.5, 2.0), Juror("GPT-4/x+y", 1e-05, 0.25)]
    assert jurors_in(jury_text(jurors)) == jurors
    assert [jurors_in(text) for text in ("jury:a", "jury:a=1,a=2", "jury:a=-1", "jury:a=1/0")] == [None] * 4


def raced(accuracy, margin):
    """The prompts that each judge was shown."""
    race, shown = racing.Race(len(accuracy), margin), np.full(len(accuracy), accuracy.shape[1])
    for end in range(racing.ROUND, accuracy.shape[1], racing.ROUND):
        shown[race.close_round(accuracy[:, end - racing.ROUND : end])] = end
    return shown


@pytest.mark.parametrize(("among", "least"), [("", 0.7), ("GPT-4", 0.14)])
def test_a_race_saves_calls_and_keeps_the_best_judge(among, least):
    *_, right, names = llmbar()
    right = right[[name.startswith(among) for name in names]]
    shown = np.array([raced(np.random.default_rng(seed).permutation(right, axis=1), 0.02) for seed in range(50)])
    assert 1 - shown.mean() / 419 >= least and (shown[:, right.mean(axis=1).argmax()] == 419).all()


def test_an_equal_judge_is_seldom_stopped_however_long_the_race():
    shown = [raced(np.random.default_rng(seed).binomial(2, 0.75, (5, 600)) / 2, 0) for seed in range(200)]
    assert np.mean(np.array(shown) < 600) <= 0.05


def test_what_a_judge_did_not_attempt_stops_nobody():
    assert list(raced(np.array([[1.0] * 200, [np.nan] * 200, [0.0] * 200]), 0.02)) == [200, 200, 20]


class Simulated:
    """The judge is right 80% of the time, by a draw that any edit renews. It misses all items that need the rule."""

    def __init__(self, seed, needing):
        self.seed, self.rng, self.seen = seed, random.Random(seed), set()
        self.items = [Labelled(f"{seed}/{n}", "A", f"{seed}/{n}", "t", n < 120, ()) for n in range(400)]
        self.needing = {item for item in self.items if self.rng.random() < needing}

    def credits(self, text, items):
        return np.array([self._credit(text, item) for item in items])

    def _credit(self, text, item):
        skill = random.Random(item.id).betavariate(1.6, 0.4)
        draws = random.Random(text + item.id)
        is_able = item not in self.needing or "rule" in text
        return is_able * ((draws.random() < skill) + (draws.random() < skill)) / 2

    def edited(self, text, mistakes):
        self.seen |= {*mistakes}
        finds = not self.needing.isdisjoint(mistakes) and self.rng.random() < 0.5
        return f"{text} {'rule' if finds else 'edit'} {self.rng.random()}"


@pytest.mark.parametrize(("needing", "least", "most"), [(0, 0, 8), (0.15 / 0.8, 75, 100)])
def test_a_search_claims_only_what_holds_on_other_prompts(needing, least, most):
    claims = 0
    for seed in range(100):
        trials = Simulated(seed, needing)
        split = search.Split.of(trials.items)
        winner = search.best_instructions(trials, "Pick.", split, 8)
        claims += search.is_better(
            search.gap_of(split.held_out, *(trials.credits(text, split.held_out) for text in (winner, "Pick.")))
        )
        assert trials.seen <= {*split.teaching}
    assert least <= claims <= most


@pytest.mark.parametrize(
    ("text", "editable"),
    [
        ("Is it grounded? Say pass or fail.", "Is it grounded?"),
        ("Be fair.\n\n[Request]\n{{prompt}}\n{{response}}", "Be fair."),
        ("Be fair. Look closely.\nReply with one JSON object:\n{}", "Be fair. Look closely."),
        ("Request: {{prompt}} {{response}}", ""),
        ("Be fair.", "Be fair."),
    ],
)
def test_only_the_instructions_can_be_edited(text, editable):
    assert instructions.split(text) == (editable, text.removeprefix(editable).strip())


def test_a_refusal_is_no_prompt():
    replies = [
        "I cannot help.",
        "```\n{{prompt}}\n```",
        "<think>never closed\n```\nx\n```",
        "Here:\n```text\nBe fair.\n```",
    ]
    assert [instructions.proposed_in(reply) for reply in replies] == [None, None, None, "Be fair."]
