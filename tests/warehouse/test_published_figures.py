"""Published figures, from the lake through dbt."""

import math

import krippendorff
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from judgelake import Warehouse
from judgelake.warehouse.findings import findings_of
from tests.support.public_data import read_csv, read_json

TASKS = ("t2i", "edit", "interleaved", "reasoning")


def test_mmrb2_sample_judgements(public):
    rows = [public.one("mart_task_accuracy", dataset="mmrb2", task=task) for task in TASKS]
    assert [row.accuracy for row in rows] == [row.accuracy_mmrb2 for row in rows] == [0.532, 0.555, 0.575, 0.475]
    assert public.one("mart_benchmark_scores", dataset="mmrb2", metric="overall").value == approx(53.425)


@pytest.mark.parametrize(
    ("task", "agreeing", "all_pairs"), [("t2i", 2006, 2104), ("edit", 2040, 2118), ("interleaved", 2072, 2176)]
)
def test_mmrb2_human_agreement(public, task, agreeing, all_pairs):
    row = public.one("mart_human_agreement", dataset="mmrb2", task=task)
    assert (row.agreeing_rater_pairs, row.rater_pairs, row.agreement) == (agreeing, all_pairs, agreeing / all_pairs)
    ratings = np.array([pair["human_annotations"] for pair in read_json(f"mmrb2/{task}_response_only.json")["pairs"]])
    assert row.krippendorff_alpha == approx(krippendorff.alpha(ratings.T, level_of_measurement="interval"))


def test_mmrb2_structure(public):
    pairs = public.mart("fct_pairs", dataset="mmrb2").groupby("task")
    assert [pairs.get_group(task)["prompt_id"].nunique() for task in TASKS] == [791, 790, 807, 600]
    same = [
        public.one("mart_slices_by_basis", basis="strict", dataset="mmrb2", task=task, slice="same").pairs
        for task in TASKS
    ]
    assert same == [573, 540, 610, 239]
    mixed = public.one("mart_modality_bias", dataset="mmrb2", task="reasoning")
    assert (mixed.image_preferred_pairs, mixed.text_preferred_pairs) == (144, 153)


@pytest.mark.parametrize(("generator", "rate"), [("gpt-image-1", 0.604), ("flux", 0.368)])
def test_mmrb2_win_rates(public, generator, rate):
    row = public.one("mart_generator_win_rate", dataset="mmrb2", task="t2i", generator=generator, decided_by="labels")
    assert row.win_rate == approx(rate, abs=0.0005)


def test_mmrb2_ratings_give_back_the_withheld_labels(public):
    published = {
        p["id"]: p["chosen"] for task in TASKS[:3] for p in read_json(f"mmrb2/{task}_response_only.json")["pairs"]
    }
    derived = public.mart("fct_pairs", dataset="withheld")
    assert derived["given_label"].isna().all()
    assert len(published) == 3000 and dict(zip(derived["pair_id"], derived["label"], strict=True)) == published


def test_mmrb2_faults_are_warnings(public):
    found = {finding.check: finding for finding in findings_of(Warehouse(public.root), "mmrb2")}
    assert {finding.severity for finding in found.values()} == {"warning"}
    [breaker] = [
        pair["id"]
        for pair in read_json("mmrb2/reasoning_response_only.json")["pairs"]
        if all(grades and "C" not in grades for grades in pair["human_annotations"].values())
    ]
    assert found["ratings_against_label"].rows == [breaker]
    assert found["absent_images"].count == 4000 - 350


def test_llmbar_table(public):
    published = read_csv("llmbar/published.csv")
    accuracy = public.mart("mart_task_accuracy", dataset="llmbar").set_index(["task", "judge"])
    position = public.mart("mart_position_bias", dataset="llmbar").set_index(["task", "judge"])
    results = public.mart("fct_pair_results", dataset="llmbar").groupby(["task", "judge"])
    assert len(published) == len(accuracy) == 102
    for row in published:
        key = row["task"], row["judge"]
        assert accuracy.loc[key, "pairs"] == int(row["pairs"])
        assert accuracy.loc[key, "accuracy"] == approx(float(row["accuracy"]), abs=1e-8)
        pairs = results.get_group(key)
        assert (pairs["correct"] == 2).sum() == int(row["both_orders_correct"])
        # The authors count two empty verdicts as the same verdict.
        consistent = position.loc[key, "consistency"] * position.loc[key, "pairs"]
        assert round(consistent) + (pairs["unusable"] == 2).sum() == int(row["same_verdict_in_both_orders"])


def test_llmbar_ranks_all_judges_only_on_shared_tasks(public):
    assert public.mart("mart_standings", scope="all", basis="strict", dataset="llmbar")["rank"].count() == 4
    assert public.mart("mart_standings", basis="strict", dataset="llmbar", scope="shared")["rank"].count() == 18
    assert set(public.mart("mart_scopes", dataset="llmbar", scope="shared")["task"]) == {
        "GPTInst",
        "GPTOut",
        "Manual",
        "Natural",
        "Neighbor",
    }


@pytest.mark.parametrize(("samples", "value", "pools"), [(1, 0.717, 1729), (8, 0.815, 1730)])
def test_rewardbench2_ensembling(public, samples, value, pools):
    row = public.one("mart_best_of_n", dataset="ensembling", samples=samples, n=4)
    assert (row.value_strict, row.pools) == (approx(value, abs=0.0005), pools)


@pytest.mark.parametrize(
    ("judge", "aggregation", "value"),
    [
        ("InternLM2", "outcome", 37.27),
        ("Skywork", "outcome", 22.15),
        ("ArmoRM", "outcome", 20.50),
        ("Math-Shepherd", "product", 17.18),
        ("Math-Shepherd", "min", 15.32),
        ("Math-Shepherd", "last", 18.22),
    ],
)
def test_rewardmath(public, judge, aggregation, value):
    # A few problems have fewer than ten candidates. The published figure takes each pool whole.
    rows = Warehouse(public.root).sql(
        """select n, pools, value_strict from mart_best_of_n
        where dataset = 'rewardmath' and judge = ? and aggregation = ? and pools_left_out = 0 order by n desc""",
        [judge, aggregation],
    )
    assert (rows["pools"][0], 100 * rows["value_strict"][0]) == (483, approx(value, abs=0.005))


def test_vilbench_solution_score_is_the_mean_of_its_steps(public):
    for number, solution in enumerate(read_json("vilbench/figure5_step_scores.json")["solutions"]):
        for judge in ("URSA", "ViLPRM"):
            row = public.one("fct_response_scores", dataset="vilbench", response_id=str(number), judge=judge)
            assert row.score == approx(solution[judge]["score"], abs=0.0005)
    picked = {
        j: public.one("mart_best_of_n", dataset="vilbench", judge=j, aggregation="mean", n=2).value
        for j in ("URSA", "ViLPRM")
    }
    assert picked == {"URSA": 0, "ViLPRM": 1}


def test_rover_summary(public):
    summary = read_json("rover/tg_rover_summary.json")["summary"]
    expected = {
        f"{group}/{code}": value for group, codes in summary["problem_types"].items() for code, value in codes.items()
    }
    found = public.mart("mart_benchmark_scores", dataset="rover-tg", subject="model")
    assert dict(zip(found["metric"], found["value"], strict=True)) == approx(expected | summary["overall"])


@pytest.mark.parametrize(("criterion", "value"), [("SC", 0.3322), ("PQ", 0.2675)])
def test_viescore_correlations(public, criterion, value):
    rows = public.mart("mart_judge_human_correlation", dataset="viescore", judge="gemini_0shot", criterion=criterion)
    by_task = rows.dropna(subset="generator").groupby("task")["spearman"].mean().map(math.tanh)
    # SciPy on the same files gives 0.2673 for PQ, so the match with SciPy below is the exact one.
    assert math.tanh(by_task.mean()) == approx(value, abs=0.0002)

    people = pd.DataFrame(read_csv("viescore/human_ratings.csv")).astype({"sc": float, "pq": float})
    people = people.groupby(["task", "model", "uid"], as_index=False)[criterion.lower()].mean()
    both = (
        pd.DataFrame(read_json("viescore/judge_scores.jsonl"))
        .query("judge == 'gemini_0shot' and aspect == @criterion")
        .merge(people)
    )
    for row in rows.itertuples():
        group = both[(both["task"] == row.task) & (pd.isna(row.generator) | (both["model"] == row.generator))]
        x, y = group["score"].map(min) / 10, group[criterion.lower()]
        expected = (stats.pearsonr(x, y)[0], stats.spearmanr(x, y)[0], (x - y).abs().mean())
        assert (row.pearson, row.spearman, row.mean_absolute_error) == approx(expected)


def test_rewardbench_sections(public):
    expected = read_json("rewardbench/v1_beaver-7b-v1.0-cost.expected_sections.json")
    found = public.mart("mart_benchmark_scores", dataset="rewardbench", level=1)
    assert dict(zip(found["metric"], found["value"], strict=True)) == approx(expected)
    assert public.one("mart_benchmark_scores", dataset="rewardbench", metric="overall").value == approx(
        sum(expected.values()) / 4
    )


def test_rewardbench2_paper_table(public):
    found = public.mart("mart_benchmark_scores", dataset="rewardbench2", metric="overall").set_index("subject")
    for row in read_csv("rewardbench/v2_paper_table3.csv"):
        # The paper rounds the six subsets and their mean separately.
        assert 100 * found.loc[row["model"], "value"] == approx(float(row["average"]), abs=0.1)


def test_rewardbench2_ties(public):
    for case in read_json("rewardbench/v2_ties_vectors_synthetic.json"):
        assert public.one("mart_benchmark_scores", dataset=f"ties-{case['name']}").value == approx(
            case["expected"], abs=1e-9
        )
