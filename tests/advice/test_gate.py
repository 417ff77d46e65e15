"""The gate and the answer from the command line, on data where a careless yes would be wrong."""

import json
import re
from dataclasses import replace

import pytest
from pytest import approx

from judgelake import api
from tests.support.gated import responses


def gate(project, dataset, *flags, outcome):
    printed = project("gate", "--dataset", dataset, *flags, "--output", "json", code=int(outcome != "pass")).out
    found = json.loads(printed)
    assert (found["outcome"], found["passed"]) == (outcome, outcome == "pass"), printed
    return found["conditions"]


def said(project, dataset):
    answer = api.answer(project.root, dataset)
    return " ".join([answer.headline, *(line for lines in answer.sections.values() for line in lines)])


@pytest.mark.parametrize(
    ("dataset", "new", "old", "outcome", "reason"),
    [
        ("lost-task", "new", "old", "fail", 'on the task "code", new is worse than old'),
        ("names", "sft", "dpo-sft", "fail", "sft wins 0.0% of their pairs"),
        ("names", "dpo-sft", "sft", "pass", "dpo-sft wins 100.0% of their pairs"),
        ("never-met", "new", "old", "cannot_tell", "share 50.0% of the old one's prompts"),
        ("baseline", "new", "old", "pass", "against the same opponents goes from 65.0% to 66.7%"),
        ("three", "new", "old", "cannot_tell", "95% interval -100.0 to +100.0"),
        ("easy-ones", "new", "old", "cannot_tell", "from 100.0% to 100.0%"),
        ("easy-ones", "bad", "old", "fail", "from 100.0% to 50.0%"),
        ("judge-alone", "new", "old", "cannot_tell", "`judgelake sample --dataset judge-alone --count 394"),
        ("model-labelled", "new", "old", "cannot_tell", "A model's labels pass a checkpoint only with --trust-judge"),
        ("unclear", "new", "old", "cannot_tell", "--scale LOW-HIGH"),
        ("run", "steps 5-9", "steps 0-4", "cannot_tell", "A judge alone can be fooled"),
    ],
)
def test_a_checkpoint(gated, dataset, new, old, outcome, reason):
    conditions = gate(gated, dataset, "--generator", new, "--against", old, outcome=outcome)
    assert any(reason in each["reason"] for each in conditions), conditions


def test_a_trusted_judge_passes_a_checkpoint_unless_its_failures_could_hide_a_loss(gated):
    flags = ("--generator", "new", "--against", "old", "--trust-judge")
    gate(gated, "judge-alone", *flags, outcome="pass")
    gate(gated, "model-labelled", *flags, outcome="pass")
    unusable, check = gate(gated, "dropped", *flags, outcome="cannot_tell")
    assert "the change is from -48.0 to +12.0 points" in unusable["reason"] and "unusable_verdicts" in check["reason"]


def test_the_answer_gives_the_gates_verdict(gated):
    assert "dpo-sft is better than sft." in said(gated, "names") and "in common" not in said(gated, "never-met")
    assert "old is better than new" in said(gated, "lost-task")


def test_a_judge_is_gated_on_the_held_out_prompts(gated):
    assert gated.one("mart_standings", dataset="edited", scope="all", basis="strict").accuracy > 0.8
    for flags in ((), ("--task", "general")):
        [floor] = gate(gated, "edited", "--judge", "edited", "--min-accuracy", 0.75, *flags, outcome="fail")
        assert floor["value"] == approx(sum(number % 2 == 0 for number in gated.held_out) / len(gated.held_out))


def test_a_failed_check_stops_only_the_judge_that_it_is_about(gated):
    conditions = gate(gated, "flaky", "--judge", "flaky", "--min-accuracy", 0.7, outcome="cannot_tell")
    assert "unusable_verdicts" in conditions[-1]["reason"]
    gate(gated, "flaky", "--judge", "sound", "--min-accuracy", 0.7, outcome="pass")
    mistyped = ("--judge", "sound", "--min-accuracy", 0.7, "--criterion", "acuracy")
    assert '"acuracy"' in gated("gate", "--dataset", "flaky", *mistyped, code=2).err


def test_a_judge_that_cannot_take_a_task_shrinks_no_comparison(gated):
    answer = api.answer(gated.root, "third-judge")
    assert answer.headline == "Use big. That covers the tasks images and text." and answer.tasks == ("images", "text")
    assert 'Its weakest task is "text", at 80.0%' in said(gated, "third-judge")
    assert 'on the task "images", mid is worse than big' in str(
        api.gate("mid", gated.root, "third-judge", against="big")
    )
    gate(gated, "third-judge", "--judge", "blind", "--min-accuracy", 0.6, outcome="cannot_tell")
    assert api.diff("big", "mid", gated.root, "third-judge").headline.startswith(
        'It is a trade-off: mid is ahead of big on the task "text", and behind on the whole'
    )


def test_a_grader_that_barely_beats_chance_is_not_recommended(gated):
    row = gated.one("mart_grader_standings", dataset="weak", scope="all")
    assert 0 < row.kappa_low < row.kappa < 0.1 and api.answer(gated.root, "weak").pick is None
    assert "no grader is shown to work" in said(gated, "weak") and "judgelake gate" not in said(gated, "weak")


def test_a_diff_counts_each_criterion(gated):
    found = api.diff("before", "after", gated.root, "rubric-edit")
    assert set(found.fixed) == {f"only-{n}" for n in range(20)} and set(found.broken) == {f"only-{n}" for n in range(5)}
    assert found.by_criterion == {"facts": (20, 0), "tone": (0, 5)} and "fixed 20 responses, and broke 5" in str(found)
    assert json.loads(gated("diff", "--dataset", "rubric-edit", "before", "after", "--output", "json").out)["fixed"]


def test_a_diff_shows_a_setting_as_it_was_written(gated):
    found = replace(api.diff("before", "after", gated.root, "rubric-edit"), settings={"model": (None, "null-7b")})
    assert found.changed_settings() == ['model: unset → "null-7b"']


def test_labels_without_a_judge_lead_to_the_next_command(gated):
    assert said(gated, "no-judge").endswith("`judgelake judge --dataset no-judge`.")


def test_a_rubric_without_weights_is_probed_and_watched_by_criterion(gated):
    results = gated.mart("mart_probes", dataset="rubric").set_index("criterion")
    assert results.loc["right", "rate"] < 0.15 and "wrong_text, on polite" in gated.probed
    assert "rubric has changed on polite and right." in gated.alarm


def test_a_check_that_could_not_measure_says_so(gated):
    assert "Cannot tell whether mute changes" in gated.useless_snapshot
    assert "Cannot tell whether mute has changed" in gated.unmeasured and "fickle has changed" in gated.unmeasured


def test_after_an_alarm_the_answer_gives_the_figures_before_and_after(gated):
    text = said(gated, "drifting")
    assert text.startswith("Use fickle. ") and "restore" not in text
    assert re.search(r"changed on 20\S+ It got 100.0% before that, and gets 66.7% now", text)


@pytest.mark.fast
@pytest.mark.parametrize(("prompt", "rating"), [("Total", 240), ("q80", 55)])
def test_a_stray_rating_is_named(project, prompt, rating):
    rows = [
        *responses("m", [1, 2, 3, 4, 5] * 16, "depth"),
        {"id": "x", "prompt": prompt, "response": "x", "depth": rating},
    ]
    sheet = project.write("sheet.csv", rows)
    refusal = project("ingest", sheet, "--criteria", "depth", code=2).err
    assert f'row 82: the rating {rating} on "depth" is outside 1-5' in refusal and not project.count("lake.responses")
    project("ingest", sheet, "--criteria", "depth", "--scale", "1-300")


@pytest.mark.fast
def test_names_that_differ_only_in_case_are_one(project):
    rows = [{**row, "generator": "New" if n % 2 else "new"} for n, row in enumerate(responses("m", [1] * 4))]
    marks = [
        {"response_id": f"m-{n}", "rater": "r", "criterion": c, "rating": 1} for n, c in enumerate(["Tone", "tone"])
    ]
    notes = project.load("d", candidates=rows, ratings=marks).err
    project.load("d", later=[{**rows[0], "id": "late", "response": "late", "generator": "NEW"}])
    assert {row["generator"] for row in project.lake("from lake.responses")} == {"new"} and '"New" was read as' in notes
    assert {row["criterion"] for row in project.lake("from lake.human_ratings")} == {"Tone"}
