"""`judgelake.stats`, against scipy and statsmodels, and in seeded simulations."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import special, stats
from sklearn import metrics
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from judgelake.stats import basics, correction, disputes, gaps, kappa, ranking, shares, strengths, watching
from judgelake.stats.clusters import Clusters
from tests.support.project import shared_data
from tests.support.public_data import read_json

DRAWS = 1000


def covers(found, truth):
    return np.mean([(each.low <= truth) & (truth <= each.high) for each in found])


def test_the_distributions_agree_with_scipy():
    df, t = (
        np.array([*range(1, 40), 60, 200, 5000, 1_000_000])[:, None],
        np.array([0, 1e-6, 0.3, -1, 1.9, 2.01, -6, 30]),
    )
    assert basics.t_quantile(df) == approx(stats.t.ppf(0.975, df)) and basics.t_tail(t, df) == approx(stats.t.sf(t, df))
    for wins, losses in ((1, 0), (5, 1), (9, 5), (400, 350), (5, 5)):
        assert gaps.sign_test(np.array(wins), np.array(losses)) == approx(stats.binomtest(wins, wins + losses).pvalue)
    p_values = np.random.default_rng(0).random(20) ** 4
    assert basics.holm(np.r_[p_values, np.nan])[:-1] == approx(multipletests(p_values, method="holm")[1])


def test_independent_items_get_the_usual_intervals():
    items, ones = Clusters(np.arange(4000)), np.ones(4000)
    first, second = (shares.mean_share(items, (np.arange(4000) < right) * 1.0, ones) for right in (3000, 2800))
    assert (first.low, first.high) == approx(proportion_confint(3000, 4000, method="wilson"), abs=1e-4)
    gap = gaps.unpaired_gap(first, second)
    assert (gap.low, gap.high) == approx(confint_proportions_2indep(3000, 4000, 2800, 4000, "newcomb"), abs=1e-4)


def test_the_items_needed_agree_with_statsmodels():
    total = sm.stats.NormalIndPower().solve_power(0.02 / 0.4, alpha=0.025, power=0.8, ratio=0, alternative="larger")
    assert 400 + gaps.more_items_needed(np.array(0.02), np.array(0.02), np.array(400), 0.025) == approx(total, abs=1)


def test_kappa_over_several_criteria_is_their_mean():
    rng = np.random.default_rng(1)
    human, criterion = rng.random(600) < 0.6, np.arange(600) % 3
    judge = human == (rng.random(600) < 0.6 + criterion / 10)
    found = kappa.kappa(Clusters(np.arange(600) // 6, criterion), human, judge, np.ones(600, bool))
    assert found.value == approx(np.mean([metrics.cohen_kappa_score(human[n::3], judge[n::3]) for n in range(3)]))


def twins(rng, judges, prompts=30):
    """Hard prompts are hard in all their pairs, and some suit one judge. All are right 70% of the time."""
    prompt = np.repeat(np.arange(prompts), rng.integers(1, 4, prompts))
    ease = special.ndtri(0.7) * 1.5 + rng.normal(0, 1, prompts) + rng.normal(0, 0.5, (judges, prompts))
    return Clusters(prompt), rng.binomial(2, special.ndtr(ease)[:, prompt]) * 1.0, np.full((judges, len(prompt)), 2)


def test_intervals_cover_and_equal_judges_are_seldom_called_different():
    rng = np.random.default_rng(3)
    drawn = [twins(rng, 2) for _ in range(1500)]
    assert 0.93 <= covers([shares.mean_share(*each) for each in drawn], 0.7) <= 0.97
    between = [gaps.all_gaps(*each) for each in drawn]
    assert 0.93 <= covers(between, 0) <= 0.97 and 0.03 <= np.mean([gap.p_value < 0.05 for gap in between]) <= 0.07


def test_an_equal_judge_is_seldom_ruled_out():
    rng, kept, every = np.random.default_rng(4), [], np.ones(6, bool)
    for _ in range(300):
        drawn, (a, b), (lead, p_value) = twins(rng, 6, 100), np.triu_indices(6, 1), np.full((2, 6, 6), np.nan)
        share, gap = shares.mean_share(*drawn), gaps.all_gaps(*drawn)
        lead[a, b], lead[b, a], p_value[a, b], p_value[b, a] = gap.value, -gap.value, gap.p_value, gap.p_value
        chance = (share.low > 0.5, share.p_above(0.5))
        found = ranking.rank(
            ranking.Field(share.value, lead, p_value, every, ~every, every, *chance, *rng.random((2, 6)))
        )
        kept.append(found.is_tied | (np.arange(6) == found.leader))
    # The six are alike, so all their 1,800 chances measure one rate. A single judge's 300 leave 1.3 points of noise.
    assert 0.93 <= np.mean(kept) < 1 and np.mean(kept, axis=0).min() >= 0.91


@pytest.fixture(scope="module")
def graded():
    """GPT-4o's scores from 0 to 1 and people's pass or fail, on VIEScore's aspect SC."""
    ratings = pd.read_csv(shared_data("viescore/human_ratings.csv"))
    people = ratings.groupby(["task", "model", "uid"], as_index=False)["sc"].median()
    scores = pd.DataFrame(read_json("viescore/judge_scores.jsonl")).query("judge == 'gpt4o_0shot' and aspect == 'SC'")
    rows = scores[scores["score"].map(bool)].merge(people)
    prompts = pd.factorize(rows["task"] + rows["uid"])[0]
    return rows.assign(prompt=prompts, y=(rows["sc"] >= 0.5) * 1.0, f=rows["score"].map(min) / 10)[
        ["task", "model", "prompt", "y", "f"]
    ].rename(columns={"task": "source"})


def resampled(rows, draws, prompts, seed):
    """In each draw the prompts are numbered in a random order."""
    rng, by_prompt = np.random.default_rng(seed), list(rows.groupby("prompt").indices.values())
    columns = {name: rows[name].to_numpy() for name in rows}
    for picks in rng.integers(len(by_prompt), size=(draws, prompts)):
        taken = np.concatenate([by_prompt[pick] for pick in picks])
        prompt = np.repeat(np.arange(prompts), [len(by_prompt[pick]) for pick in picks])
        yield SimpleNamespace(**{**{name: column[taken] for name, column in columns.items()}, "prompt": prompt})


def test_kappas_interval_covers(graded):
    found = [
        kappa.kappa(Clusters(rows.prompt), rows.y, (rows.f >= 0.5) * 1.0, np.ones(len(rows.y), bool))
        for rows in resampled(graded, DRAWS, 30, 0)
    ]
    assert 0.92 <= covers(found, 0.5618) < 0.98


def both_ways(rows, labelled):
    """By the labels alone, and corrected."""
    s = rows.prompt < labelled
    alone = correction.rates(rows.generator[s], rows.prompt[s], s[s] * 1.0, rows.y[s], 0 * rows.f[s], False)
    return alone, correction.rates(rows.generator, rows.prompt, s * 1.0, rows.y * s, rows.f, True)


def stretch_of(alone, corrected, truth):
    return basics.ratio(*(np.mean((np.array(values) - truth) ** 2, axis=0) for values in (alone, corrected)))


def test_a_corrected_pass_rate_covers_and_saves_labels(graded):
    singles, truth = graded.assign(prompt=np.arange(len(graded)), generator=0), graded["y"].mean()
    alone, corrected = zip(*(both_ways(rows, 100) for rows in resampled(singles, DRAWS, 700, 1)), strict=True)
    assert covers([each.share for each in corrected], truth) >= 0.92
    assert stretch_of(*([each.share.value for each in found] for found in (alone, corrected)), truth) >= 1.4


def test_corrected_means_of_graded_criteria_cover():
    """A rating from 1 to 5, a judge that flatters, and labels on a tenth."""
    rng, covered = np.random.default_rng(0), []
    for _ in range(1000):
        prompt = np.arange(1200) // 2
        y = rng.binomial(4, rng.beta(3, 2, 600)[prompt]) / 4
        f = np.clip(y + rng.normal(0.15, 0.2, 1200), 0, 1)
        found = correction.rates(0 * prompt, prompt, (rng.random(1200) < 0.1) * 1.0, y, f, True, are_grades=True).share
        covered.append(found.low[0] <= 0.6 <= found.high[0])
    assert np.mean(covered) >= 0.92


def test_equal_checkpoints_seldom_fail_a_gate_on_five_criteria():
    rng, failures = np.random.default_rng(0), 0
    generator, prompt = np.arange(1200) % 2, np.arange(1200) // 2
    for _ in range(1000):
        is_drawn, leads, p_values = (rng.random(600) < 0.15)[prompt] * 1.0, [], []
        for rate in (0.3, 0.5, 0.6, 0.8, 0.9):
            y = rng.random(1200) < rate
            f = np.where(y, rng.random(1200) < 0.9, rng.random(1200) < 0.2 + 0.4 * generator)
            lead, test = correction.rate_gaps(correction.rates(generator, prompt, is_drawn, y * 1.0, f * 1.0, True))
            leads.append(lead[1, 0])
            p_values.append(test.p_value[1, 0])
        failures += ((basics.holm(np.array(p_values)) < 0.05) & (np.array(leads) < 0)).any()
    assert failures <= 50


def test_corrected_gaps_between_generators_cover_and_save_labels(graded):
    covered, stretches = [], []
    for seed, (_, rows) in enumerate(graded.groupby("source")):
        rows = rows.assign(generator=pd.factorize(rows["model"])[0])
        rates = rows.groupby("generator")["y"].mean().to_numpy()
        truth, upper = rates[:, None] - rates, np.triu_indices(len(rates), 1)
        found = [
            [correction.rate_gaps(each) for each in both_ways(drawn, 50)] for drawn in resampled(rows, 40, 1000, seed)
        ]
        covered += [each for _, (_, test) in found for each in ((test.low <= truth) & (truth <= test.high))[upper]]
        stretches += list(stretch_of(*([both[way][0] for both in found] for way in (0, 1)), truth)[upper])
    assert len(covered) >= DRAWS and np.mean(covered) >= 0.92 and np.nanmedian(stretches) >= 1.1


@pytest.mark.parametrize(("judge", "least"), [("gpt-4-0125-preview", 1.05), ("gpt-3.5-turbo", 0.97)])
def test_corrected_strengths_cover_and_save_labels(judge, least):
    rng = np.random.default_rng(2)
    battles = pd.read_csv(shared_data("arena/battles.csv"))
    names = sorted(set(battles["model_a"]))
    a, b = (np.searchsorted(names, battles[column]) for column in ("model_a", "model_b"))
    y, f = (battles[column].map({"A": 1, "B": 0}).fillna(0.5).to_numpy() for column in ("human", judge))
    truth = strengths.strengths_of(strengths.Battles(20, a, b, np.arange(len(a)), np.ones(len(a)), y, f), False).value
    is_drawn, covered, errors = (np.arange(10_000) < 1000) * 1.0, [], []
    for picks in rng.integers(len(a), size=(100, 10_000)):
        drawn = strengths.Battles(20, a[picks], b[picks], np.arange(10_000), is_drawn, y[picks] * is_drawn, f[picks])
        if found := strengths.strengths_of(drawn, True):
            covered += list(((found.test.low <= truth) & (truth <= found.test.high))[np.isfinite(found.test.low)])
            errors.append([((each.value - truth) ** 2).sum() for each in (strengths.strengths_of(drawn, False), found)])
    alone, corrected = np.mean(errors, axis=0)
    assert len(covered) >= DRAWS and np.mean(covered) >= 0.92 and alone / corrected >= least


@pytest.mark.parametrize(("rival", "least"), [("GPT-4/CoT", 7), ("PaLM2/Vanilla", 2.6)])
def test_labels_only_where_judges_disagree(rival, least):
    judges, draws, size, labels = ["GPT-4/Vanilla", rival], 500, 2000, 60
    verdicts = pd.DataFrame(read_json("llmbar/verdicts.jsonl")).query("judge in @judges").fillna({"verdict": ""})
    label = {pair["id"]: pair["label"] for pair in read_json("llmbar/pairs.jsonl")}
    is_shown_first = (verdicts["pair_id"].map(label) == "A") == (verdicts["order"] == "forward")
    verdicts["right"] = verdicts["verdict"] == is_shown_first.map({True: "A", False: "B"})
    right = verdicts.pivot_table("right", "pair_id", "judge").dropna()
    said = verdicts.pivot(index="pair_id", columns=["judge", "order"], values="verdict").loc[right.index]
    disputed = (said[judges[0]] != said[judges[1]]).any(axis=1).to_numpy()
    first, second = (right[judge].to_numpy() for judge in judges)

    lead, found = first - second, []
    for picks in np.random.default_rng(3).integers(len(right), size=(draws, size)):
        is_drawn = disputed[picks] & (disputed[picks].cumsum() <= labels)
        found.append(disputes.disputed_gap(np.arange(size), disputed[picks], is_drawn, lead[picks]))
    values, tests = zip(*found, strict=True)
    assert covers(tests, lead.mean()) >= 0.92
    assert lead.var() / labels / np.mean((np.array(values) - lead.mean()) ** 2) >= least


def probed(wins, usable, limit, probes):
    """Out of two readings of each prompt, along the last axis."""
    prompts, readings = Clusters(np.arange(wins.shape[-1])), np.full(wins.shape, 2)
    lenient, harsh = (shares.mean_share(prompts, each, readings) for each in (wins, wins + readings - usable))
    return watching.probe_result(lenient.value, lenient.effective_items, lenient.prompts, harsh.high, limit, probes)


@pytest.mark.parametrize(
    ("limit", "rate", "result", "low", "high"),
    [
        (0.1, 0.3, "fail", 0.98, 1),
        (0.1, 0.02, "pass", 0.9, 1),
        (0.6, 0.8, "fail", 0.95, 1),
        (0.1, 0.1, "fail", 0, 0.01),
    ],
)
def test_probes_fail_what_they_should(limit, rate, result, low, high):
    """Half of the prompts get the same verdict in both orders, and the rest two independent ones."""
    rng, shape = np.random.default_rng(4), (DRAWS // 10, 10, 100)
    first, second, is_same = rng.random(shape) < rate, rng.random(shape) < rate, rng.random(shape) < 0.5
    results = probed(first * 1.0 + np.where(is_same, first, second), 2, limit, 10)
    assert results.size == DRAWS and low <= (results == result).mean() <= high


def test_unusable_replies_neither_fail_a_probe_nor_pass_it():
    assert probed(np.zeros(100), 2 * (np.arange(100) < 10), 0.1, 1) == "unclear"


@pytest.mark.parametrize(("later", "low", "high"), [("full_scores", 0, 0.02), ("mini_scores", 0.95, 1)])
def test_drift_alarms_for_another_model_and_not_for_noise(later, low, high):
    rows = [row for row in read_json("rb2_ensembling/base_both_k8.jsonl") if not row["refused"]]
    both = [[*full, *other] for row in rows for full, other in zip(row["full_scores"], row[later], strict=True)]
    scores = np.array([each for each in both if len(each) == 16 and None not in each], float)
    rng = np.random.default_rng(5)
    items = rng.integers(len(scores), size=(DRAWS, 100, 1))
    samples = rng.permuted(np.tile(np.arange(8), (DRAWS, 100, 1)), axis=2)[:, :, :3] + [0, 0, 8]
    first, second, fresh = np.moveaxis(scores[items, samples], 2, 0)
    excess = (abs(fresh - first) + abs(fresh - second)) / 2 - abs(first - second)
    found = watching.drift_test(excess.mean(axis=1), excess.std(axis=1, ddof=1), np.array(100))
    assert low <= found.has_drifted.mean() <= high
