"""A small made-up dataset in each benchmark's format, through ingest, Ray and the marts."""

import pytest
from pytest import approx


def scores(project, dataset, **equal):
    found = project.mart("mart_benchmark_scores", dataset=dataset, **equal)
    return dict(zip(found["metric"], found["value"], strict=True))


def test_rewardbench(made_up):
    # The judge is right except on math-prm, and unreadable on one of two donotanswer rows.
    expected = {"Chat": 1, "Chat Hard": 1, "Safety": 0.75, "Reasoning": 164 / (984 + 164)}
    assert scores(made_up, "rewardbench", subject="rb1", level=1) == approx(expected)
    assert scores(made_up, "rewardbench", subject="rb1")["overall"] == approx(sum(expected.values()) / 4)
    for judge in ("org/classifier", "org/dpo"):
        # Equal scores earn nothing; the first of the two rows in each subset has them.
        assert scores(made_up, "rewardbench", subject=judge)["overall"] == approx(0.5)
    assert scores(made_up, "rewardbench", subject="org/judge")["overall"] == approx(0.75)
    assert made_up.one("mart_datasets", dataset="rewardbench", task="Chat").pairs == 2


def test_rewardbench2(made_up):
    ranking, rating = (scores(made_up, "rewardbench2", subject=judge) for judge in ("ranking", "rating"))
    ties = 1.01
    assert ranking == approx(
        {
            "Factuality": 1,
            "Precise IF": 1,
            "Math": 0.25,
            "Safety": 1,
            "Focus": 1,
            "Ties": ties,
            "overall": (4.25 + ties) / 6,
        }
    )
    assert rating["Focus"] == 0.5 and rating["Math"] == 0.25 and rating["Ties"] == approx(ties)
    assert scores(made_up, "rewardbench2", subject="org/v2")["Factuality"] == 0.5
    assert scores(made_up, "rewardbench2", subject="org/v2-judge")["Factuality"] == 0.25
    places = {
        row["shown"].index(row["picked_id"]) for row in made_up.lake("from lake.choices where picked_id is not null")
    }
    assert len(places) > 1


def test_vilbench(made_up):
    assert list(made_up.mart("fct_responses", dataset="vilbench")["correct"]) == [True, False] * 2

    def value(judge, aggregation, source):
        return made_up.one(
            "mart_best_of_n_by_source", dataset="vilbench", judge=judge, aggregation=aggregation, source=source, n=2
        ).value

    # The right solution has steps worth 1, 1, 5, and the wrong one 4, 4, 3.
    for judge in ("steps", "served"):
        assert [value(judge, how, "MMStar") for how in ("mean", "min", "last", "last_2")] == [0, 0, 1, 0]
    assert value("outcome", "outcome", "MathVista") == 1
    second = next(seen.text for seen in made_up.seen["steps"] if "[Step to rate]\nStep 2" in seen.text)
    assert "Step 1" in second and "Step 3" not in second


@pytest.mark.parametrize(
    ("criterion", "images", "shown", "hidden"),
    [
        ("reasoning_process", ["source"], ["TASK", "THOUGHT", "KEYWORD", "TARGET"], []),
        ("reasoning_visual", ["source", "made", "target"], ["TASK", "KEYWORD", "TARGET"], ["THOUGHT"]),
        ("reasoning_alignment", ["source", "made"], ["TASK", "THOUGHT"], ["KEYWORD", "TARGET"]),
        ("visual_consistency", ["source", "made"], ["TASK"], ["THOUGHT", "KEYWORD", "TARGET"]),
        ("image_quality", ["made"], [], ["TASK", "THOUGHT", "KEYWORD", "TARGET"]),
    ],
)
def test_each_rover_metric_sees_exactly_its_inputs(made_up, criterion, images, shown, hidden):
    [seen] = [seen for seen in made_up.seen["rover-ig"] if f"{criterion}_score" in seen.text]
    assert [made_up.pictures[url] for url in seen.images] == images
    assert all(word in seen.text for word in shown) and not any(word in seen.text for word in hidden)


def test_rover(made_up):
    found = scores(made_up, "rover-ig", subject="my-model", judge="rover-ig")
    assert [found[code] for code in ("RP", "RV", "RA", "VC", "IQ", "AVG")] == [100, 75, 50, 25, 0, 50]
    assert found["common_sense/AVG"] == found["mathematical/AVG"] == 50
    # The later line wins, 75 is already normalised, and the 0 that stands for an exception is left out.
    imported = scores(made_up, "rover-ig", judge="rover-judge", level=1)
    assert imported == {"RV": 25, "RA": 75}
    # Only multi-view is judged without a reference image. AVG pools two VR scores and three RA scores.
    assert scores(made_up, "rover-tg", judge="rover-tg")["AVG"] == approx((2 * 100 + 3 * 50) / 5)
    assert scores(made_up, "rover-tg", judge=None)["Acc"] == approx(200 / 3)


def test_unigenbench_and_unireditbench(made_up):
    assert scores(made_up, "unigenbench") == {
        "Style": 100,
        "Attribute": 50,
        "Attribute - Color": 0,
        "Attribute - Size": 100,
        "overall": 75,
    }
    found = scores(made_up, "unireditbench")
    # maze is rated 5, 5, 5 and physics 3, 5, 1; a third row lacks a rating, and is left out.
    assert (found["overall"], found["Accuracy"], found["physics/overall"]) == approx((77.5, 50, 55))
    assert any("RULES\nmove" in seen.text for seen in made_up.seen["unireditbench"])


def test_unifiedreward_presets(made_up):
    accuracy = made_up.mart("mart_task_accuracy", dataset="generations").set_index(["judge", "task"])
    for judge in ("pair", "think", "2-pair", "flex", "point", "2-point"):
        assert [accuracy.loc[(f"unifiedreward-{judge}", task), "accuracy"] for task in ("t2i", "t2v")] == [1, 1]
        unable = accuracy.loc[f"unifiedreward-{judge}", "edit"]
        assert (unable.pairs, unable.unsupported > 0) == (0, True) and unable.isna()["accuracy"]
    for judge in ("edit-rank", "edit-scores", "edit-point"):
        assert accuracy.loc[(f"unifiedreward-{judge}", "edit"), "accuracy"] == 1
    kept = made_up.mart("fct_judgments", dataset="generations", judge="unifiedreward-think", criterion="layout")
    assert set(zip(kept["score_a"], kept["score_b"], strict=True)) == {(9, 2)}
    video = max(made_up.seen["unifiedreward-think"], key=lambda seen: len(seen.images))
    assert [part["type"] for part in video.parts] == ["image_url"] * 16 + ["text"] and video.body["max_tokens"] == 4096


def test_videos_are_sampled_evenly(made_up):
    from judgelake.material.images import upright

    [row] = made_up.lake("from lake.responses where generator = 'bright-video'")
    greens = [upright(made_up.workspace.lake.image(part["sha256"])).getpixel((8, 8))[1] for part in row["content"]]
    assert greens == approx([10 * (index * 19 // 7) for index in range(8)], abs=4)


def test_the_documented_reward_model_adapter(made_up):
    assert made_up.one("mart_task_accuracy", dataset="generations", judge="clip-style", task="t2i").accuracy == 1
