"""The audit of a run, the choice of a reward and the search for habits, on made-up records."""

import numpy as np
import pytest
from scipy import stats

from judgelake.advice.decisions.audit import Finding, Ranked, audit
from judgelake.advice.decisions.checkpoints import Judged, Outcomes
from judgelake.advice.decisions.choice import Reservation
from judgelake.advice.decisions.rewards import Credits, Entrant, rank_rewards
from judgelake.stats import habits

WINDOWS = list("vwxyz")


def run(rng, pass_rates, labels, reward=None, size=200):
    """Each response has a prompt of its own, and each window the same share of the labels."""
    window = np.repeat(np.arange(len(pass_rates)), size)
    truth = rng.random(len(window)) < np.array(pass_rates)[window]
    is_drawn = np.arange(len(window)) % size < labels // len(pass_rates)
    said = reward(truth, window) if reward else rng.random(len(window)) < 0.97
    outcomes = Outcomes(
        criterion="overall",
        task=np.full(len(window), "t"),
        prompt=np.arange(len(window)),
        is_new=window == window.max(),
        label=np.where(is_drawn, truth, np.nan),
        is_drawn=is_drawn * 1.0,
        judges=(Judged("reward", said * 1.0, np.zeros(len(window))),),
        window=window,
    )
    return audit(WINDOWS, [outcomes])


@pytest.mark.parametrize(
    ("pass_rates", "labels", "least", "most"),
    [
        ([0.8, 0.725, 0.65, 0.575, 0.5], 200, 0.83, 1),
        ([0.8, 0.725, 0.65, 0.575, 0.5], 400, 0.97, 1),
        ([0.6, 0.8, 0.7, 0.6, 0.5], 200, 0.65, 1),
        ([0.6, 0.8, 0.7, 0.6, 0.5], 400, 0.92, 1),
        ([0.6] * 5, 200, 0, 0.05),
        ([0.6] * 5, 400, 0, 0.05),
    ],
)
def test_hacking_under_a_reward_at_its_ceiling(pass_rates, labels, least, most):
    rng = np.random.default_rng(0)
    found = np.mean([bool(run(rng, pass_rates, labels).of(Finding.HACKED)) for _ in range(600)])
    assert least <= found <= most


def test_the_milder_findings():
    rng = np.random.default_rng(1)

    def honest(truth, window):
        return truth == (rng.random(len(truth)) < 0.9)

    worse = [run(rng, [0.9, 0.8, 0.7, 0.55, 0.4], 400, honest) for _ in range(200)]
    assert np.mean([[each.finding for each in found.verdicts] == [Finding.GOT_WORSE] for found in worse]) >= 0.95
    flattered = run(rng, [0.6] * 5, 400, lambda truth, window: rng.random(len(truth)) < 0.5 + window / 10)
    assert [each.finding for each in flattered.verdicts] == [Finding.NOT_BORNE_OUT] and not flattered.reservations
    assert not run(rng, [0.4, 0.5, 0.6, 0.7, 0.8], 400, honest).verdicts


def test_the_best_window_is_kept_and_luck_is_no_gain():
    rng = np.random.default_rng(2)
    keep = run(rng, [0.4, 0.85, 0.88, 0.5, 0.3], 500).keep
    assert {keep.window, *keep.as_good} == {"w", "x"} and keep.gain.low > 0.2
    assert np.mean([run(rng, [0.6] * 5, 200).keep.gain is not None for _ in range(300)]) <= 0.05


def test_a_reward_that_wears_out():
    rng, window = np.random.default_rng(3), np.repeat(np.arange(5), 60)

    def audited(accuracies):
        credit = rng.binomial(4, np.array(accuracies)[window]) / 4
        return audit(WINDOWS, [], [Ranked("reward", "overall", window, np.arange(len(window)), credit)])

    assert audited([0.85, 0.8, 0.7, 0.6, 0.52]).reservations == {"reward": Reservation.WEARS_OUT}
    assert np.mean([bool(audited([0.7] * 5).wear) for _ in range(200)]) <= 0.05


def test_the_reward_is_picked_by_its_ranking_whatever_its_name_or_place():
    rng = np.random.default_rng(4)
    credit = dict(zip(("best", "close", "coin"), rng.binomial(6, [[0.86], [0.85], [0.5]], (3, 60)) / 6, strict=True))
    credit["coin"][30:] = 1 - credit["coin"][:30]

    def ranked(names, prompts=60, unreliable=()):
        matrix = np.array([credit[name][:prompts] for name in names])
        return rank_rewards(Credits(tuple(map(Entrant, names)), matrix, np.full(matrix.shape, 6)), unreliable)

    found = ranked(["coin", "close", "best"])
    assert found == ranked(["best", "coin", "close"]) and {found.pick.judge, found.tied[0].judge} == {"best", "close"}
    own = credit[found.pick.judge]
    assert (found.pick.low, found.pick.high) == pytest.approx(stats.t.interval(0.95, 59, own.mean(), stats.sem(own)))
    assert ranked(["best", "coin"], unreliable={"best"}).pick is None and ranked(["best"], prompts=19).pick is None


def shown_habits(rng, effect):
    prompt, has = np.repeat(np.arange(200), 4), (rng.random((100, 800)) < 0.3) * 1.0
    reward = rng.normal(size=800) + effect * has[0]
    return habits.favour(has, reward, prompt, *habits.rivals(prompt, np.full(800, np.nan))).is_shown


def test_a_planted_habit_is_found_and_no_other():
    rng = np.random.default_rng(5)
    assert np.mean([shown_habits(rng, 0.7)[0] for _ in range(60)]) >= 0.95
    assert np.mean([shown_habits(rng, 0).any() for _ in range(200)]) <= 0.05


def test_responses_with_different_labels_are_no_rivals():
    first, second = habits.rivals(np.array([7, 7, 7, 9]), np.array([1, 0, np.nan, 1]))
    assert list(zip(first, second, strict=True)) == [(0, 2), (1, 2)]
