"""Graders of pass or fail, generators, and draws of what to label."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from pytest import approx
from sklearn import linear_model, metrics

from judgelake import api
from tests.support.pages import served, settle, visit
from tests.support.public_data import read_csv


def said(answer):
    return " ".join(line for lines in answer.sections.values() for line in lines)


def test_viescore(ranked):
    best, other = (
        ranked.one("mart_grader_standings", dataset="viescore", scope="all", judge=judge)
        for judge in ("gpt4o_0shot", "gemini_0shot")
    )
    assert (best.true_pass, best.false_fail, best.false_pass, best.true_fail) == (1619, 459, 581, 2142)
    assert (best.kappa, best.kappa_low, best.kappa_high) == approx((0.5618, 0.5321, 0.5902), abs=1e-4)
    assert (best.graded_kappa, best.auc) == (approx(0.5996, abs=1e-4), approx(0.869, abs=1e-3))
    assert (other.kappa, other.kappa_low, other.kappa_high) == approx((0.3782, 0.3421, 0.4131), abs=1e-4)
    assert best.is_pick and not other.is_tied
    # Its authors have no score for 329 of the 5,130 rated images.
    assert "gpt4o_0shot has graded 93.6% of the labelled" in " ".join(str(api.answer(ranked.root, "viescore")).split())


def test_graders_agree_with_scikit_learn(ranked):
    truth = pd.DataFrame(ranked.graders["candidates"]).set_index("id")["correct"]
    scores = pd.DataFrame(ranked.graders["scores"]).pivot(index="response_id", columns="judge", values="score")
    scores = scores.loc[truth.index]
    sharp = ranked.one("mart_grader_standings", dataset="graders", scope="all", judge="sharp")
    passes = scores["sharp"].where(scores["sharp"].notna(), ~truth).astype(bool)
    assert (sharp.kappa, sharp.precision, sharp.true_pass_rate) == approx(
        (
            metrics.cohen_kappa_score(truth, passes),
            metrics.precision_score(truth, passes),
            metrics.recall_score(truth, passes),
        )
    )
    assert (sharp.responses, sharp.unusable) == (400, 40) and np.isnan(sharp.cut)

    scorer, given = (
        ranked.one("mart_grader_standings", dataset="graders", scope="all", judge="scorer"),
        scores["scorer"].astype(int),
    )
    counted = ranked.mart("fct_grades", dataset="graders", judge="scorer").set_index("response_id")["cell"].notna()
    held, choosing = counted[counted].index, counted[~counted].index
    merits = {cut: metrics.balanced_accuracy_score(truth[choosing], given[choosing] >= cut) for cut in range(1, 11)}
    assert scorer.cut == max(merits, key=merits.get) and 150 < len(held) < 250
    assert scorer.kappa == approx(metrics.cohen_kappa_score(truth[held], given[held] >= scorer.cut))
    assert scorer.auc == approx(metrics.roc_auc_score(truth, given))
    assert scorer.graded_kappa == approx(
        metrics.cohen_kappa_score(1 + 9 * truth, given, labels=range(1, 11), weights="quadratic")
    )


def test_the_answer_names_a_grader_and_the_gate_holds_it(ranked):
    found = json.loads(ranked("answer", "--dataset", "graders", "--output", "json").out)
    assert (found["pick"], found["tied"], found["headline"]) == ("sharp", [], "Grade with sharp.")
    row, flags = (
        ranked.one("mart_grader_standings", dataset="graders", scope="all", judge="sharp"),
        ("--dataset", "graders", "--judge", "sharp"),
    )
    for name in ("kappa", "true_pass_rate", "true_fail_rate"):
        for change, code in ((-0.01, 0), (0.01, 1)):
            ranked("gate", *flags, f"--min-{name.replace('_', '-')}", getattr(row, name) + change, code=code)
    assert "needs 95%" in ranked("gate", "--dataset", "graders", "--judge", "flattered", "--min-kappa", 0, code=1).out


def strengths(project, dataset, method, **equal):
    return project.mart("mart_generator_strength", dataset=dataset, method=method, **equal).set_index("generator")


@pytest.mark.parametrize(
    ("dataset", "method", "expected", "error"),
    [
        ("arena", "labels", (1237.44, 1191.98, 824.28), 5.86),
        ("arena", "judge", (1269.92, 1263.37, 795.88), None),
        ("arena-sample", "corrected", (1219.39, 1242.54, 788.63), 29.07),
    ],
)
def test_arena_strengths(ranked, dataset, method, expected, error):
    found = strengths(ranked, dataset, method)
    assert tuple(found.loc[["gpt-4", "claude-v1", "llama-13b"], "strength"]) == approx(expected, abs=0.01)
    assert error is None or found.loc["gpt-4", "standard_error"] == approx(error, abs=0.01)


def test_arena_win_rates(ranked):
    by_judge, corrected, by_all = (
        ranked.one("mart_generator_rate", dataset=dataset, method=method, generator="gpt-4")
        for dataset, method in (("arena-sample", "judge"), ("arena-sample", "corrected"), ("arena", "labels"))
    )
    assert (by_judge.rate, by_all.rate, corrected.items, corrected.labels) == approx(
        (0.80032, 0.78323, 3483, 134), abs=1e-5
    )
    figures = (corrected.rate, corrected.ci_low, corrected.ci_high, corrected.judge_weight)
    assert figures == approx((0.76425, 0.70071, 0.81781, 0.2616), abs=1e-5)
    assert ranked.mart("mart_generator_rate", dataset="arena", method="corrected").empty


def test_strengths_agree_with_scikit_learn(ranked):
    battles = pd.DataFrame(read_csv("arena/battles.csv"))
    sides = pd.get_dummies(battles["model_a"]) * 1.0 - pd.get_dummies(battles["model_b"])
    wins = battles["human"].map({"A": 1, "B": 0, "tie": 0.5})
    fit = linear_model.LogisticRegression(C=1e9, fit_intercept=False, tol=1e-10, max_iter=1000)
    fit.fit(pd.concat([sides, sides]), [1] * len(wins) + [0] * len(wins), [*wins, *(1 - wins)])
    expected = 1000 + 400 / np.log(10) * (fit.coef_[0] - fit.coef_[0].mean())
    assert list(strengths(ranked, "arena", "labels").loc[sides.columns, "strength"]) == approx(expected, abs=0.05)


def test_uneven_opponents_do_not_decide_the_order(ranked):
    found = strengths(ranked, "uneven", "labels", task="general")
    assert found.loc["best", "strength"] > found.loc["middle", "strength"]
    assert found.loc["x", "strength"] - found.loc["y", "strength"] == approx(400 * np.log10(70 / 30))
    assert found.loc[["x", "y"], ["rank_best", "rank_worst"]].values.tolist() == [[1, 1], [2, 2]]
    assert found["group_name"].nunique() == 2
    swept = strengths(ranked, "uneven", "labels", task="swept")
    assert swept["strength"].isna().all() and set(swept["problem"]) == {"hopeless never won, unbeaten never lost"}
    assert '"general", no pairs link some of the generators' in said(api.answer(ranked.root, "uneven"))


def test_a_few_random_labels_undo_a_judges_bias_and_no_other_label_counts(ranked):
    alone, corrected = (
        ranked.mart("mart_generator_rate", dataset="checkpoints", method=method).set_index("generator")
        for method in ("judge", "corrected")
    )
    assert (alone.loc["new", "rank_worst"], corrected.loc["old", "rank_worst"]) == (1, 1)
    assert corrected.loc["new", "ci_low"] < 0.6 < corrected.loc["new", "ci_high"] < alone.loc["new", "ci_low"]
    assert len(ranked.drawn) == 200 and list(corrected["labels"]) == [100, 100]
    text = said(api.answer(ranked.root, "checkpoints"))
    assert "old is better than new." in text and "according to flattered, corrected" in text
    assert "flattered saved about" in text and "beside the 200 that were made" in text


def test_before_any_label_the_answer_ends_with_the_draw_that_would_settle_it(ranked):
    found = api.answer(ranked.root, "unlabelled")
    assert found.pick is None and "careful and hasty give the same verdicts on" in said(found)
    assert "Cost so far: $1.00" in said(found) and "Position" in said(found) and "Unusable replies: 0" in said(found)
    assert str(found).endswith("`judgelake sample --dataset unlabelled --count 60 --where-disagree careful hasty`.")


def test_labels_on_disputed_pairs_give_a_gap_and_no_accuracy(ranked):
    label = {pair["id"]: pair["label"] for pair in ranked.pairs}
    right = (
        pd.DataFrame(ranked.verdicts[::2])
        .pivot(index="pair_id", columns="judge", values="verdict")
        .eq(pd.Series(label), axis=0)
    )
    lead = right["careful"] * 1 - right["hasty"]
    gap = ranked.one("mart_disputed_gaps", dataset="disputed")
    assert gap.difference == approx((lead != 0).mean() * lead[list(ranked.disputed.ids)].mean())
    assert gap.labels == 60 and gap.ci_low < lead.mean() < gap.ci_high
    assert ranked.mart("mart_standings", dataset="disputed").empty
    assert api.answer(ranked.root, "disputed").headline.startswith("careful is more accurate than hasty.")


def test_the_pages(ranked, browser):
    with served(ranked, "dashboard") as url, browser.new_page() as page:
        assert "Grade with sharp" in visit(page, url, "graders", "dataset=graders")
        row = ranked.one("mart_grader_standings", dataset="graders", scope="all", judge="sharp")
        page.locator("td.false_fail a").click()
        expect(page).to_have_url(re.compile("cell=false_fail"))
        expect(page.get_by_text(f"({row.false_fail} match")).to_be_visible(timeout=30_000)
        assert "Its label is pass" in settle(page)

        asked = "dataset=checkpoints&new=new&old=old"
        assert "new is worse than old" in visit(page, url, "generators", asked)
        alone = visit(page, url, "generators", f"{asked}&according_to=flattered+alone,+uncorrected")
        assert "Uncorrected, by flattered alone: new is better than old" in alone
        assert "saved about" in visit(page, url, "generators", "dataset=arena-sample")
        assert "never lost" in visit(page, url, "generators", "dataset=uneven&task=swept")
        assert "--where-disagree" in visit(page, url, "answer", "dataset=unlabelled")
