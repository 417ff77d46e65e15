"""Trainers' logs, sheets of scores, checklists, and other tools' exports."""

import json

import pandas as pd
import pytest

from tests.support.project import picture

ROLLOUTS = [{"step": step, "prompt": "2+2?", "completion": text} for step in (10, 20) for text in "4445"]


def said(result):
    return result.out + result.err


def responses(project):
    return project.lake("select generator, correct, content[1].value as text from lake.responses order by all")


def write_verl(project):
    for step in (10, 20):
        rows = [
            {"input": "2+2?", "output": row["completion"], "gts": "4", "score": 0.5, "step": step, "acc": 1}
            for row in ROLLOUTS[:4]
        ]
        project.write(f"log/{step}.jsonl", rows)


def write_trl(project):
    (project.folder / "log/completions").mkdir(parents=True)
    for step, rows in pd.DataFrame(ROLLOUTS).assign(reward=0.5, advantage=0.1, solution="4").groupby("step"):
        rows.to_parquet(project.folder / f"log/completions/completions_{step:05}.parquet", index=False)


def write_swift(project):
    line = {"prompt": ["2+2?"] * 4, "completion": list("4445"), "reward": [0.5] * 4, "solution": ["4"] * 4}
    extras = {"advantages": [0.1] * 4, "entropy": [1.5] * 4}
    project.write("log/completions.jsonl", [{"step": [step] * 4, **line, **extras} for step in ("10", "20")])


@pytest.mark.parametrize("write", [write_verl, write_trl, write_swift])
def test_equal_completions_are_separate_samples(project, write):
    write(project)
    assert "trainer's log" in said(project("ingest", project.folder / "log", "--match-answers"))
    found = pd.DataFrame(responses(project))
    assert dict(found.groupby("generator")["correct"].mean()) == {"steps 10-11": 0.75, "step 20": 0.75}
    assert project.lake("select judge, count(*) as n from lake.scores group by all") == [{"judge": "reward", "n": 8}]
    assert "nothing changed" in said(project("ingest", project.folder / "log", "--match-answers"))
    assert "is a recorded run" in project("judge", "--judge", "longer").err


def test_a_torn_line_a_missing_step_and_an_unknown_column(project):
    rows = [{"input": "q", "output": "a", "score": 1, "step": step, "mood": "calm"} for step in (1, 2, 3, 5, 6)]
    path = project.write("log.jsonl", "".join(json.dumps(row) + "\n" for row in rows) + '{"input": "q", "out')
    notes = said(project("ingest", path))
    assert "row 6, is cut off" in notes and "between the steps 3 and 5" in notes and "Not read: mood" in notes
    assert project.count("lake.responses") == 5
    path = project.write("bad.jsonl", [*rows, {**rows[0], "step": None}])
    assert "step is empty" in project("ingest", path, code=2).err


@pytest.mark.parametrize("cell", ["inf", "#DIV/0!", "about 1"])
def test_one_bad_cell_does_not_lose_a_reward(project, cell):
    rows = [{"step": step, "prompt": "q", "completion": "a", "reward": step / 4} for step in range(4)]
    path = project.write("log.csv", [{**rows[0], "reward": cell}, *rows[1:]])
    assert 'row 2: in the column "reward"' in project("ingest", path, code=2).err
    project("ingest", path, "--skip-bad-rows")
    assert project.count("lake.scores") == 3


def test_a_logged_reward_keeps_apart_from_the_judge_that_gave_it(project, server):
    project.configure({"big": server.judge()})
    project("ingest", project.write("log.jsonl", [{**row, "big": 1, "advantage": 0} for row in ROLLOUTS]))
    assert project.lake("select distinct judge from lake.scores") == [{"judge": "big-logged"}]


def test_rows_that_differ_never_merge_silently(project):
    rows = [{"item_id": "i", "model": "m", "question_id": n % 2, "worker": n // 2, "answer": "yes"} for n in range(6)]
    notes = said(project("ingest", project.write("crowd.csv", [*rows, rows[0]]), "--map", "prompt_id=item_id"))
    assert project.count("lake.responses") == 6
    assert "but for question_id and worker" in notes and "1 rows repeat earlier responses exactly" in notes


def test_a_sheet_of_scores(project):
    rows = [
        {"prompt": "q", "response": "a", "Clip Score": "85%", "ocr": ""},
        {"prompt": "q", "response": "b", "ocr": 1},
    ]
    path = project.write("sheet.csv", rows)
    assert '--scores orc: no file has a column "orc"' in project("ingest", path, "--scores", "orc", code=2).err
    assert 'no score in the column "ocr"' in said(project("ingest", path, "--scores", "clip_score", "ocr"))
    found = project.lake("select judge, score from lake.scores order by all")
    assert found == [{"judge": "clip_score", "score": 0.85}, {"judge": "ocr", "score": 1}]


def test_one_call_answers_a_whole_checklist(project, server):
    rows = [
        {"prompt": "q", "response": text, "checklist": "Is it red?\nIs it a cube?", "rating": "[1, 0]"} for text in "ab"
    ]
    project("ingest", project.write("lists.csv", rows))
    assert project.lake("select distinct step, rating from lake.human_ratings order by 1") == [
        {"step": 1, "rating": 1},
        {"step": 2, "rating": 0},
    ]
    project.configure({"j": server.judge(preset="checklist")})
    server.answer = lambda seen: "<score>[1, 0]</score>" if len(server.seen) == 1 else "<score>[1, 0, 1]</score>"
    project("judge")
    assert len(server.seen) == 2 and "Is it a cube?" in server.seen[0].text
    found = project.lake("select status, score from lake.scores order by status, step")
    assert [tuple(row.values()) for row in found] == [("ok", 1), ("ok", 0), ("unparseable", None)]
    short = project.write("short.csv", [{**rows[0], "rating": "[1]"}])
    assert "1 marks for the 2 questions" in project("ingest", short, code=2).err


@pytest.mark.parametrize(
    ("document", "flags"),
    [
        ({"r1": {"text": "Hi", "answer": "Hello"}, "r2": {"text": "Hi", "answer": "Yo"}}, ["--map", "prompt=text"]),
        ({"columns": ["prompt", "answer"], "index": [0, 1], "data": [["Hi", "Hello"], ["Hi", "Yo"]]}, []),
        ({"prompt": {"0": "Hi", "1": "Hi"}, "answer": {"0": "Hello", "1": "Yo"}}, []),
        (
            [{"input": {"question": "Hi"}, "output": {"answer": text}} for text in ("Hello", "Yo")],
            ["--map", "prompt=input.question,response=output.answer"],
        ),
    ],
)
def test_any_json_table_gives_rows(project, document, flags):
    project("ingest", project.write("table.json", document), *flags)
    assert [row["text"] for row in responses(project)] == ["Hello", "Yo"]
    assert project.lake("select content[1].value as text, len(content) as n from lake.prompts") == [
        {"text": "Hi", "n": 1}
    ]


def test_a_list_of_ratings_is_several_raters(project):
    document = {"r1": {"text": "a red cube", "human_scores": [4, 5]}, "r2": {"text": "a ball", "human_scores": [1]}}
    project("ingest", project.write("keyed.json", document), "--map", "prompt=text")
    found = project.lake(
        "select response_id, list(rating order by rating) as said from lake.human_ratings group by 1 order by 1"
    )
    assert found == [{"response_id": "r1", "said": [4, 5]}, {"response_id": "r2", "said": [1]}]


def test_langfuses_annotations_are_peoples(project):
    project.load("d", candidates=[{"id": "t1", "prompt": "q", "response": "a"}])
    rows = [
        {"id": "s1", "traceId": "t1", "name": "helpful", "value": 1, "source": "ANNOTATION", "authorUserId": "u1"},
        {"id": "s2", "traceId": "t1", "name": "helpful", "value": 0.4, "source": "EVAL", "comment": "Thin."},
    ]
    project.load("d", scores=rows)
    assert project.lake("select rater, rating from lake.human_ratings") == [{"rater": "u1", "rating": 1}]
    assert project.lake("select judge, score from lake.scores") == [{"judge": "helpful", "score": 0.4}]


def test_each_image_goes_to_its_own_number(project):
    for colour in ("red", "blue"):
        project.write(f"{colour}.png", picture(colour))
    row = {"prompt": "Put <image_2> beside <image_1>", "prompt_image": ["red.png", "blue.png"], "response": "Done."}
    project("ingest", project.write("edit.jsonl", [row]))
    [found] = project.lake("select list_transform(content, lambda part: part.value) as parts from lake.prompts")
    assert found["parts"] == ["Put", "blue.png", "beside", "red.png"]
    missing = project.write("more.jsonl", [{**row, "prompt": "Put <image_3> beside <image_1>"}])
    assert "<image_3>" in project("ingest", missing, code=2).err
