"""Each check fails on its own kind of bad data, and names the rows."""

import pytest

from judgelake import Warehouse
from judgelake.expectations.suites import CHECKS
from judgelake.lake.schema import CALLS, SCORES
from judgelake.warehouse import builds
from judgelake.warehouse.findings import findings_of
from tests.support.project import Project, picture, text_pairs, verdict_rows
from tests.support.simulated import HOSTILE

EXPECTED = {
    "unusable_verdicts": ("failure", "j: 2 of 8 (25.00%), mostly error, such as p0"),
    "missing_order": ("warning", "j on p1"),
    "absent_images": ("warning", "gone"),
    "unreadable_images": ("failure", "dot.png in prompt"),
    "ratings_out_of_scale": ("failure", "seven rated 7 by 2 on 1-6"),
    "ratings_against_label": ("warning", "odd"),
    "duplicate_content": ("warning", f"{HOSTILE} has equal sides; again repeats a-first with another label"),
    "label_imbalance": ("warning", "general: 100% of 12 labels are B"),
    "small_task": ("warning", "odd (prompts: 1 labelled"),
    "identical_samples": ("warning", "j in all 4 slots"),
    "served_model_changed": ("warning", "j: old (1 calls), then new (1 calls)"),
    "truncated_inputs": ("warning", "j: 1 of 1 inputs, such as c"),
}


def right(pairs, sample=0):
    return [row for pair in pairs for row in verdict_rows("j", pair, pair["label"], pair["label"], sample)]


def mmrb2(project, name, pair_id, part, ratings):
    sides = {f"response_{side}": {"model_name": side, "response_content": [[part, f"{side}.jpg"]]} for side in "ab"}
    pair = {"id": pair_id, "chosen": "A", "human_annotations": ratings, **sides}
    project("ingest", project.write(f"{name}/t2i.json", {"pairs": [pair]}), "--dataset", name)


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    project, pairs = Project(tmp_path_factory.mktemp("checks")), text_pairs(5)
    failed = [{**row, "status": "error"} for row in right(pairs[:1])]
    project.load("clean", pairs=pairs, verdicts=failed + right(pairs[1:]))
    project.load("unusable_verdicts", pairs=pairs, verdicts=failed + right(pairs[1:4]))
    project.load("missing_order", pairs=pairs, verdicts=right(pairs[:2])[:3])
    mmrb2(project, "absent_images", "gone", "image", [6, 6, 6])
    project.write("unreadable_images/dot.png", picture())
    project.load("unreadable_images", pairs=text_pairs(1, prompt_image="dot.png"))
    next((project.root / "lake/images").glob("*/*")).write_bytes(picture()[:-9])
    mmrb2(project, "ratings_out_of_scale", "seven", "text", [6, 7, 6])
    mmrb2(project, "ratings_against_label", "odd", "text", [1, 2, 6])
    twice = [{**pairs[0], "id": "a-first", "label": "A"}, {**pairs[0], "id": "again", "label": "B"}]
    project.load("duplicate_content", pairs=[*twice, {**pairs[1], "id": HOSTILE, "response_a": "x", "response_b": "x"}])
    project.load("label_imbalance", pairs=text_pairs(12, label="B"))
    project.load("small_task", pairs=text_pairs(10) + text_pairs(1, 10, task="odd"))
    project.load("identical_samples", pairs=pairs, verdicts=right(pairs[:2]) + right(pairs[:2], 1))
    project.load(
        "truncated_inputs",
        candidates=[{"id": "c", "prompt": "q", "response": "r"}],
        scores=[{"response_id": "c", "judge": "j", "score": 1, "reply": "1"}],
    )
    [score], [call] = (
        project.lake(f"from lake.{table.name} where dataset = 'truncated_inputs'") for table in (SCORES, CALLS)
    )
    assert score["call_id"] == call["call_id"]
    project.workspace.lake.commit("test", {CALLS: [{**call, "input_truncated": True}]})
    for number, model in enumerate(("old", "new")):
        served = {"call_id": number, "dataset": "served_model_changed", "served_model": model}
        project.workspace.lake.commit("test", {CALLS: [{**call, **served}]})
    project.report = project("check", code=1).out
    return project


@pytest.mark.parametrize("check", [check.name for check in CHECKS])
def test_bad_data_is_found_and_named(checked, check):
    [finding] = findings_of(Warehouse(checked.root), check)
    severity, rows = EXPECTED[check]
    assert (finding.check, finding.severity) == (check, severity) and rows in "; ".join(finding.rows)
    assert f"{severity.upper()} {check} in {check}" in checked.report


def test_data_at_the_limit_passes(checked):
    assert findings_of(Warehouse(checked.root), "clean") == []


def test_data_docs_name_rows_as_text(checked):
    pages = "".join(path.read_text() for path in (checked.root / "warehouse/data_docs").rglob("*.html"))
    assert "missing_order: j on p1" in pages and "window.hacked" in pages
    assert "<script>window.hacked" not in pages and "<img src=x" not in pages


def test_the_limit_is_a_setting_and_a_failed_build_changes_nothing(checked):
    old = Warehouse(checked.root)
    checked.configure(text="[checks]\nmax_unusable = 0.3")
    checked("ingest", checked.folder / "unreadable_images/pairs.jsonl", "--dataset", "unreadable_images")
    checked("retract", "--dataset", "ratings_out_of_scale")
    assert "0 failed" in checked("check").out
    assert "ratings_out_of_scale" in set(old.table("mart_datasets")["dataset"])

    published = builds.current(checked.root / "warehouse")
    [row] = checked.lake("from lake.scores")
    checked.workspace.lake.commit("test", {SCORES: [{**row, "status": "no such status"}]})
    assert "the last good one stays" in checked("build", code=1).err
    assert builds.current(checked.root / "warehouse") == published
