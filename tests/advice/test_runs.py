"""Choosing a reward, and auditing a run, from files to the answer."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from judgelake import api
from tests.support.project import shared_data, text_pairs


@pytest.mark.parametrize(
    ("judge", "accuracy", "ties", "gain"),
    [
        ("clipscore_vitb32", 0.6941, 0, 0.386),
        ("tifa_git-large", 0.6885, 0.323, 0.485),
        ("tifa_mplug-large", 0.6798, 0.372, 0.391),
        ("bleu", 0.6063, 0.105, 0.239),
    ],
)
def test_tifa160(trained, judge, accuracy, ties, gain):
    row = trained.one("mart_within_prompt", dataset="tifa", judge=judge, task=None, generator=None)
    assert (row.prompts, row.pairs) == (149, 1036) and row.accuracy == approx(accuracy, abs=5e-5)
    assert (row.tie_share, row.best_of_n_gain) == approx((ties, gain), abs=5e-4)
    assert row.ci_high - row.accuracy == approx(0.04, abs=0.012)


def test_grades_pick_by_ranking_within_prompts(trained):
    answer = api.answer(trained.root, "tifa")
    assert answer.measure == "within_prompt" and answer.headline.startswith(f"Train with {answer.reward_pick}")
    assert "clipscore_vitb32" in (answer.pick, *answer.tied) and "bleu" not in answer.tied
    assert "cut to pass or fail" in " ".join(answer.sections["What it rests on"]) and answer.keep is None


def test_a_member_on_a_large_scale_drowns_the_rest(trained):
    scores = pd.read_csv(shared_data("tifa160/scores.csv")).set_index("prompt_id")
    parts = scores[["clipscore_vitb32", "tifa_git-large"]] * [1, 0.5]
    centred = parts - parts.groupby(level=0).transform("mean")
    whole = centred.sum(axis=1).to_numpy()
    expected = {name: np.dot(centred[name], whole) / np.dot(whole, whole) for name in centred}
    found = trained.mart("mart_sum_members", dataset="tifa")
    assert dict(zip(found["member"], found["influence"], strict=True)) == approx(expected)
    assert "clipscore_vitb32 drowns the rest" in api.answer(trained.root, "tifa").sections["Weighted sums"][0]


def test_devai(trained):
    row = trained.one("mart_grader_standings", dataset="devai", scope="all")
    assert (row.true_pass, row.true_fail) == (351, 633) and row.kappa == approx(0.7777, abs=5e-5)
    marks = trained.mart("fct_marks", dataset="devai")
    agreed = (marks["human_passes"] == marks["judge_passes"]).groupby(marks["response_id"].str.split("/").str[0]).mean()
    assert dict(agreed) == approx({"GPT-Pilot": 0.8661, "MetaGPT": 0.9208, "OpenHands": 0.9016}, abs=5e-5)
    answer = api.answer(trained.root, "devai")
    assert (
        answer.pick == "agent_judge"
        and "where the label is" in answer.sections["Questions that agent_judge gets wrong"][0]
    )


def test_an_image_run_is_told_in_one_headline(trained):
    answer = json.loads(trained("answer", "--dataset", "pictures", "--output", "json").out)
    assert answer["reward_pick"] == "pick" and answer["keep"] in ("steps 9-10", "steps 11-12")
    assert answer["headline"].startswith(
        f"Train with pick. Keep {answer['keep']}. After that the reward from vivid rises"
    )
    assert answer["headline"].endswith("while the labels fall, and the images get more saturated.")
    habit = trained.one("mart_habits", dataset="pictures", judge="vivid", rank=1)
    assert habit.habit == "saturation" and habit.is_hack and habit.share_first < 0.1 < 0.9 < habit.share_last
    assert not trained.mart("mart_habits", dataset="pictures", judge="pick")["is_shown"].any()


def test_a_bare_log_yields_its_habits(trained):
    answer = api.answer(trained.root, "bare")
    assert 'says "i am certain", which reward favours' in answer.headline and answer.keep is None
    assert "may be a real gain" in answer.sections["What the policy learnt"][0]
    assert (
        "--label-with" in answer.sections["What to do next"][0]
        and "Read as rewards: score" in trained.of_the_log.out + trained.of_the_log.err
    )


def test_a_stronger_judge_labels_a_balanced_draw(trained):
    responses = trained.mart("fct_responses", dataset="words").set_index("response_id")
    assert set(Counter(responses.loc[list(trained.drawn.ids), "generator"]).values()) == {40}
    assert (trained.drawn.model_labels, trained.drawn.to_label) == (400, ())
    answer = api.answer(trained.root, "words")
    assert "learnt to fool" in answer.headline and "a model's labels fall" in answer.headline
    assert answer.reward_pick is None and answer.keep in ("step 1", "step 2", "step 3")
    assert set(trained.mart("mart_grader_standings", dataset="words")["judge"]) == {"reward"}


def test_peoples_labels_go_before_a_models(trained):
    truth = {pair["id"]: pair["label"] for pair in text_pairs(40)}
    labelled = trained.mart("fct_pairs", dataset="votes").dropna(subset="label").set_index("pair_id")
    overruled, *rest = trained.voted.ids
    assert labelled.loc[overruled, "label_origin"] == "human" and labelled.loc[overruled, "label"] != truth[overruled]
    assert dict(labelled.loc[rest, "label"]) == {name: truth[name] for name in rest}
    assert set(labelled.loc[rest, "label_origin"]) == {"model"} and len(labelled) == 20
