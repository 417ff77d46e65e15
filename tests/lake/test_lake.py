"""Changes to the lake: what is written, what is current, and what survives."""

import json
import random
import shutil
from urllib.parse import unquote

import duckdb
import huggingface_hub.constants
import huggingface_hub.hf_api
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st

from judgelake.lake.current import all_current_rows, current_rows, fetch
from judgelake.lake.schema import FORMAT_VERSION, JUDGMENTS, SETTINGS, TABLES
from judgelake.lake.store import Lake
from tests.support.project import ROOT, Project, picture, text_pairs, verdict_rows


@pytest.fixture
def judged(project):
    pairs = text_pairs(3)
    project.load(
        "d",
        pairs=pairs,
        verdicts=[row for pair in pairs for row in verdict_rows("j", pair, "A", "A", reply="why", cost_usd=1)],
        scores=[{"pair_id": "p0", "side": side, "judge": "s", "score": 1} for side in "AB"],
        ratings=[{"pair_id": "p0", "rater": "r", "rating": 5}],
    )
    return project


def everything(project):
    return {name: project.lake(f"from lake.{name} order by all") for name in TABLES}


@given(
    st.lists(st.tuples(st.sampled_from(["a", "b", None]), st.integers(0, 2), st.booleans()), min_size=1, max_size=12),
    st.randoms(),
)
@settings(max_examples=40)
def test_the_newest_row_of_a_grain_is_current_however_it_is_read(writes, random):
    rows = [
        {"name": name, "value": str(n), "run": run, "seq": n, "retracted": retracted}
        for n, (name, run, retracted) in enumerate(writes)
    ]
    newest = {row["name"]: row for row in sorted(rows, key=lambda row: (row["run"], row["seq"]))}
    expected = sorted(row["value"] for row in newest.values() if not row["retracted"])
    # An interrupted compaction leaves copies.
    rows += random.choices(rows, k=2)
    random.shuffle(rows)
    with duckdb.connect() as con:
        con.from_arrow(pa.Table.from_pylist(rows, SETTINGS.schema)).create("saved")
        for query in (current_rows(SETTINGS, "saved"), all_current_rows(con, SETTINGS, "saved", "some")):
            assert sorted(row["value"] for row in fetch(con, query)) == expected


def test_ingesting_twice_changes_nothing(judged):
    before = judged.files()
    assert "nothing changed" in judged("ingest", judged.folder / "d").err
    assert judged.files() == before


def test_a_corrected_label_keeps_verdicts_and_writes_one_row(judged):
    judged.load("d", pairs=[{**text_pairs(1)[0], "label": "tie"}, *text_pairs(2, 1)])
    assert (judged.count("history.pairs"), judged.count("lake.judgments")) == (4, 6)
    assert judged.lake("select label from lake.pairs where pair_id = 'p0'") == [{"label": "tie"}]


def test_a_corrected_verdict_is_not_paid_for_twice(judged):
    judged.load("d", verdicts=verdict_rows("j", {"id": "p0"}, "B", "A", reply="because", cost_usd=1))
    assert judged.lake("select sum(cost_usd) as spend, count(*) as calls from lake.calls") == [{"spend": 6, "calls": 6}]
    assert judged.count("lake.judgments where verdict = 'B' and shown_order = 'forward'") == 1


@pytest.mark.parametrize(
    "change", [{"response_a": "new"}, {"prompt": "new"}, {"response_a": "poor answer 0", "response_b": "poor answer 0"}]
)
def test_changed_content_needs_replace(judged, change):
    file, before = judged.write("new.jsonl", [{**text_pairs(1)[0], **change}]), judged.files()
    assert "would retire 2 verdicts" in judged("ingest", file, "--dataset", "d", code=2).err
    assert judged.files() == before
    judged("ingest", file, "--dataset", "d", "--replace")
    assert [judged.count(f"lake.{name}") for name in ("judgments", "human_ratings", "calls", "prompts")] == [4, 0, 6, 3]
    assert judged.count("lake.scores") == (0 if "prompt" in change else 1)


def test_renaming_a_generator_or_task_keeps_scores(judged):
    judged.load("d", pairs=text_pairs(3, model_a="m", task="t"))
    assert judged.count("lake.scores join lake.responses using (response_id)") == judged.count("lake.scores") == 2
    assert [judged.count(f"lake.{name}") for name in ("judgments", "responses", "prompts")] == [6, 6, 3]


def test_absent_content_is_filled_and_never_replaces_present_content(project):
    bare = [{"id": pair["id"], "label": pair["label"]} for pair in text_pairs(2)]
    project.load("d", pairs=bare, scores=[{"pair_id": "p0", "side": "A", "judge": "s", "score": 1}])
    assert project.count("lake.prompts") == 2
    project.load("d", pairs=text_pairs(2, source="s"))
    filled = everything(project)
    assert project.count("lake.scores join lake.responses using (response_id) where content_hash is not null") == 1
    assert len(filled["responses"]) == 4
    project.load("d", pairs=bare)
    assert everything(project) == filled


def mmrb2_pair(number, built):
    def side(name):
        path = f"{'images/' if built else ''}{number}{name}.jpg"
        return {
            "model_name": name,
            "response_content": [["text", "Look:" if built else " Look:\n"], ["image", path], ["text", name]],
        }

    prompt = {"prompt_content": [["text", f"draw {number}"]]} if built else {}
    described = {"prompt_source": "s", "prompt_metadata": {"id": number, "category": ["x", "y"]}}
    return {
        "id": f"m{number}",
        "response_a": side("a"),
        "response_b": side("b"),
        "chosen": "B",
        "human_annotations": [1, 2, 3],
        **described,
        **prompt,
    }


def hub_parquet(project):
    rows = [
        {
            "pair_id": f"m{number}",
            "prompt_text": f"draw {number}",
            "prompt_images": [],
            **{f"response_{name}_text": f"Look:\n<image_0>\n{name}" for name in "ab"},
            **{
                f"response_{name}_images": [{"bytes": picture(colour), "path": None}]
                for name, colour in zip("ab", ("red", "blue"), strict=True)
            },
            "response_a_model": "a",
            "response_b_model": "b",
            "chosen": "b",
            "prompt_source": "s",
            "human_annotations": "[1, 2, 3]",
            "prompt_metadata": json.dumps({"category": ["x", "y"], "id": number}),
        }
        for number in range(2)
    ]
    pq.write_table(pa.Table.from_pylist(rows), project.folder / "hub.parquet")
    return (project.folder / "hub.parquet").read_bytes()


def test_mmrb2_in_all_its_forms(project, server, monkeypatch):
    bare = project.write("b/interleaved_response_only.json", {"pairs": [mmrb2_pair(n, False) for n in range(2)]})
    entry = {"judgement": "A", "evaluator": "e", "metadata": {}}
    project(
        "ingest",
        bare,
        project.write("verdicts.json", {"m0": {"forward": [entry, {**entry, "judgement": "?"}], "reverse": []}}),
    )
    assert project.lake("select judge, status from lake.judgments order by shown_order, sample") == [
        {"judge": "e", "status": status} for status in ("ok", "unparseable", "unparseable")
    ]
    assert "2 pairs lack their prompt" in project("judge", "--judge", "longer").err

    project.write("b/interleaved.json", {"pairs": [mmrb2_pair(n, True) for n in range(2)]})
    for number in range(2):
        project.write(f"b/images/{number}a.jpg", picture("red"))
        project.write(f"b/images/{number}b.jpg", picture("blue"))
    project("ingest", project.folder / "b")
    shown = (
        "select pair_id, task, pairs.category, label, response_a_id, response_b_id, "
        "content_hash from lake.pairs join lake.prompts using (prompt_id) order by all"
    )
    built = project.lake(shown)
    assert project.count("lake.responses where content_hash is not null") == project.count("lake.responses") == 4
    assert (built[0]["task"], built[0]["category"], project.count("lake.judgments")) == ("interleaved", "x, y", 3)
    assert "nothing changed" in project("ingest", bare).err

    data, name = hub_parquet(project), "interleaved/test-00000-of-00001.parquet"

    def hub(seen):
        if unquote(seen.path).endswith(name):
            return web.Response(body=data, headers={"ETag": '"tag"', "X-Repo-Commit": "0" * 40})
        return web.json_response(
            [{"type": "file", "path": path, "size": len(data), "oid": "0"} for path in (name, "README.md")]
        )

    server.answer = hub
    monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", server.address)
    monkeypatch.setattr(
        huggingface_hub.constants,
        "HUGGINGFACE_CO_URL_TEMPLATE",
        server.address + "/{repo_id}/resolve/{revision}/{filename}",
    )
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(project.folder / "cache"))
    fresh = Project(project.folder / "fresh")
    assert 'Dataset "mmrb2"' in fresh("ingest", "hf://rl-research/multimodal-rewardbench-2").err
    assert fresh.lake(shown) == built and fresh.count("lake.human_ratings") == 6


def test_an_ingest_that_dies_before_its_marker_is_invisible(judged, monkeypatch):
    before = everything(judged)
    with monkeypatch.context() as patch:
        patch.setattr(Lake, "mark", lambda *_: (_ for _ in ()).throw(OSError("No space left on device")))
        judged("ingest", judged.write("more.jsonl", text_pairs(9)), "--dataset", "d", code=1)
    assert everything(judged) == before
    judged("ingest", judged.folder / "more.jsonl", "--dataset", "d")
    assert judged.count("lake.pairs") == 9


def test_compaction_changes_nothing_wherever_it_is_killed(judged, monkeypatch):
    judged.load("d", pairs=text_pairs(5, label="B"), scores=[{"pair_id": "p1", "side": "A", "judge": "s", "score": 2}])
    judged("retract", "--dataset", "d", "--pair", "p2")
    before, files, remove = everything(judged), len(judged.files()), Lake.remove
    assert len(before["pairs"]) == 4 and len(before["judgments"]) == 4

    def dying(lake, path):
        remove(lake, path)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Lake, "remove", dying)
        judged("compact", code=130)
    assert everything(judged) == before
    judged("compact")
    assert everything(judged) == before and len(judged.files()) < files


def test_retracted_data_comes_back_when_ingested_again(judged):
    judged("retract", "--judge", "j")
    assert (judged.count("lake.judgments"), judged.count("lake.calls"), judged.count("lake.scores")) == (0, 6, 2)
    judged("retract", "--dataset", "d")
    assert judged.count("lake.pairs") == 0
    judged("ingest", judged.folder / "d")
    assert (judged.count("lake.judgments"), judged.count("lake.calls")) == (6, 6)


def test_reparse_rereads_replies_and_never_overrides_a_given_verdict(project):
    given = [{"pair_id": "p0", "judge": "given", "verdict": "A", "reply": "[[B]]"}]
    bare = [{"pair_id": "p0", "judge": "bare", "reply": '{"better_response": "B", "confidence": 0.8}'}]
    project.load("d", pairs=text_pairs(1), given=given, bare=bare)
    [reading] = project.lake("from lake.judgments where judge = 'bare'")
    project.workspace.lake.commit(
        "test", {JUDGMENTS: [{**reading, "verdict": "A", "confidence": None, "reader": None}]}
    )
    assert "1 reading came from an older reader" in project("status").out
    assert "1 readings changed" in project("reparse").err and "older reader" not in project("status").out
    found = project.lake("select verdict, confidence from lake.judgments order by judge")
    assert [tuple(row.values()) for row in found] == [("B", 0.8), ("A", None)]


def test_imports_cannot_take_a_configured_name(judged):
    judged.configure({"mine": {"kind": "longer"}, "j": {"kind": "first"}})
    assert (
        "runs here"
        in judged("ingest", judged.folder / "d/verdicts.jsonl", "--dataset", "d", "--judge", "mine", code=2).err
    )
    assert "imported judge" in judged("judge", "--judge", "j", code=2).err


def test_a_newer_format_is_refused_by_name(judged):
    judged.write("workspace/lake/format.json", {"format": FORMAT_VERSION + 1})
    assert f"has format {FORMAT_VERSION + 1}" in judged("status", code=2).err


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_lake_of_each_format_opens_whole(tmp_path, version):
    fixture = ROOT / f"tests/fixtures/format-{version}"
    project = Project(tmp_path / "it's [a] copy=1")
    shutil.copytree(fixture / "workspace", project.root)
    expected = json.loads((fixture / "rows.json").read_text())
    assert all(expected.values()) and {name: project.count(f"lake.{name}") for name in expected} == expected
    assert project.count("lake.judgments join lake.calls using (call_id)") == project.count("lake.judgments")
    # The saved calls still match today's keys, so nothing is paid for again.
    assert [line.split()[2] for line in project("judge", "--dry-run").out.splitlines()[2:]] == ["0", "0", "0"]

    project.load("new", pairs=text_pairs(2))
    project("judge", "--dataset", "new", "--judge", "longer")
    project("compact")
    assert project.count("lake.judgments where dataset != 'new'") == expected["judgments"]
    assert project.count("lake.judgments where dataset = 'new' and reader is not null") == 4


def test_a_changed_bit_in_any_file_is_noticed(judged):
    for number, path in enumerate(path for path in judged.files() if path.suffix == ".parquet"):
        whole = path.read_bytes()
        at = random.Random(number).randrange(len(whole))
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        assert f"{path.name} is damaged" in judged("judge", "--judge", "longer", code=1).err
        path.write_bytes(whole)
    judged("judge", "--judge", "longer")
