"""The layouts that preference data and evaluation results come in, loaded with no flags."""

import json
import random
import re
import zipfile

import pytest

from judgelake.content import from_parts
from judgelake.ingest.formats import bulk
from judgelake.ingest.reading import blocks
from judgelake.system.text_files import encoding_of
from tests.support.project import Project, picture, shared_data, text_pairs, verdict_rows

CITY, RIGHT, WRONG = "Which city is on the Seine?", "Paris", "Lyon"


def user(text):
    return {"role": "user", "content": text}


def assistant(text, **more):
    return {"role": "assistant", "content": text, **more}


def booking(seats):
    return [assistant(None, tool_calls=[{"function": {"name": "book", "arguments": json.dumps({"seats": seats})}}])]


def shown(parts):
    return "|".join(getattr(part, "text", "<picture>") for part in from_parts(parts))


def loaded_pair(project, name, rows, *flags):
    """The prompt, the better response and the worse one, and what ingest said."""
    for colour in ("red", "blue"):
        project.write(f"{colour}.png", picture(colour))
    said = project("ingest", project.write(name, rows), *flags).err
    [pair] = project.lake("""
        select prompts.content as prompt, a.content as a, b.content as b, label from lake.pairs
        join lake.prompts as prompts using (prompt_id)
        join lake.responses as a on a.response_id = response_a_id
        join lake.responses as b on b.response_id = response_b_id""")
    better, worse = {"A": "ab", "B": "ba"}[pair["label"]]
    return (shown(pair["prompt"]), shown(pair[better]), shown(pair[worse])), said


SIDES = {"chosen": RIGHT, "rejected": WRONG}
LAYOUTS = {
    "transcripts": (
        {
            side: f"\n\nHuman: Hi\n\nAssistant: Hello\n\nHuman: {CITY}\n\nAssistant: {text}"
            for side, text in SIDES.items()
        },
        f"User: Hi|Assistant: Hello|User: {CITY}",
    ),
    "explicit": ({"prompt": [user(CITY)], **{side: [assistant(text)] for side, text in SIDES.items()}}, CITY),
    "implicit turns": ({side: [user(CITY), assistant(text)] for side, text in SIDES.items()}, CITY),
    "implicit text": (
        {side: f"The Seine runs through {text}" for side, text in SIDES.items()},
        "The Seine runs through",
    ),
    "openai": (
        {
            "input": {"messages": [user(CITY)]},
            "preferred_output": [assistant(RIGHT)],
            "non_preferred_output": [assistant(WRONG)],
        },
        CITY,
    ),
    "alpaca": (
        {"instruction": "Answer.", "input": CITY, "system": "Be brief.", "history": [["Hi", "Hello"]], **SIDES},
        f"System: Be brief.|User: Hi|Assistant: Hello|User: Answer.|{CITY}",
    ),
    "sharegpt": (
        {
            "conversations": [{"from": "human", "value": "Is <image> nearer than <image>?"}],
            "images": ["red.png", "blue.png"],
            **{side: {"from": "gpt", "value": text} for side, text in SIDES.items()},
        },
        "Is|<picture>|nearer than|<picture>|?",
    ),
    "a question's picture": (
        {"question": CITY, "image": "red.png", "response_a": WRONG, "response_b": RIGHT, "label": "B"},
        f"{CITY}|<picture>",
    ),
    "a label that names a column": ({"prompt": CITY, "output1": WRONG, "output2": RIGHT, "label": "output2"}, CITY),
    "parts": ({"prompt": [{"role": "user", "parts": [{"text": CITY}]}], **SIDES}, CITY),
    "a ranked list": ({"prompt": CITY, "responses": [WRONG, RIGHT], "ranking": [2, 1]}, CITY),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_nothing_that_the_judge_needs_is_left_out(project, layout):
    row, prompt = LAYOUTS[layout]
    assert loaded_pair(project, "a.jsonl", [row])[0] == (prompt, RIGHT, WRONG)


def test_tool_calls_are_shown(project):
    (_, better, worse), _ = loaded_pair(
        project, "a.jsonl", [{"prompt": "Two.", "chosen": booking(2), "rejected": booking(9)}]
    )
    assert (better, worse) == ('Tool call: book({"seats": 2})', 'Tool call: book({"seats": 9})')


def test_cells_that_hold_lists_and_messages(project):
    winners = {"winner_model_a": 0, "winner_model_b": 1, "winner_tie": 0}
    turns = {"prompt": ["Café?", CITY], "response_a": ["Non", WRONG], "response_b": ["Oui", RIGHT]}
    texts = " ".join(loaded_pair(project, "a.csv", [{**{k: json.dumps(v) for k, v in turns.items()}, **winners}])[0])
    assert "[" not in texts and texts.index("Café?") < texts.index("Oui") < texts.index(RIGHT) < texts.index(WRONG)


def test_cells_as_pandas_writes_them(project):
    row = {"prompt": CITY, "images": ["red.png"], **{side: {"from": "gpt", "value": t} for side, t in SIDES.items()}}
    assert loaded_pair(project, "a.csv", [row])[0] == (f"{CITY}|<picture>", RIGHT, WRONG)


def test_columns_counted_from_zero(project):
    row = {"prompt": CITY, "response_0": RIGHT, "response_1": WRONG, "model_0": "strong", "model_1": "weak", "label": 0}
    assert "could mean either side" in project("ingest", project.write("a.jsonl", [row]), code=2).err
    pair, said = loaded_pair(project, "a.jsonl", [row], "--labels", "0=A,1=B")
    assert pair == (CITY, RIGHT, WRONG) and '"response_0" is side A' in said
    assert shown(project.lake("from lake.responses where generator = 'strong'")[0]["content"]) == RIGHT


def test_a_fractional_label_goes_to_the_nearer_side(project):
    row = {"instruction": CITY, "output_1": RIGHT, "output_2": WRONG, "preference": 1.1}
    assert loaded_pair(project, "a.jsonl", [row], "--labels", "1=A,2=B")[0] == (CITY, RIGHT, WRONG)


def test_a_folder_saved_by_datasets(project):
    import datasets

    datasets.Dataset.from_list(text_pairs(3)).save_to_disk(project.folder / "saved")
    project("ingest", project.folder / "saved")
    assert project.count("lake.pairs where label is not null") == 3


@pytest.mark.parametrize(
    "row",
    [
        {
            "prompt": CITY,
            "answers": [{"answer": t, "model": t, "rank": r} for t, r in ((WRONG, 2), (RIGHT, 1), ("?", 3))],
        },
        {
            "instruction": CITY,
            "completions": [
                {"response": t, "model": t, "overall_score": s} for t, s in ((WRONG, 4), (RIGHT, 9), ("?", 1))
            ],
        },
    ],
)
def test_ranked_and_scored_lists_become_candidates(project, row):
    project("ingest", project.write("a.jsonl", [row]))
    ordered = project.lake("from lake.responses where role = 'candidate' order by quality desc")
    assert [each["generator"] for each in ordered] == [RIGHT, WRONG, "?"]


def test_votes_in_words_and_from_label_studio(project):
    votes = [{"completed_by": n, "result": [{"type": "pairwise", "value": {"selected": "right"}}]} for n in (1, 2)]
    task = {"id": 1, "data": {"prompt": CITY, "answer1": WRONG, "answer2": RIGHT}, "annotations": votes}
    project("ingest", project.write("export.json", [task]))
    ratings = [{"pair_id": "p0", "rater": vote, "rating": vote} for vote in ("a", "B", "Tie")]
    project.load("words", pairs=text_pairs(1), ratings=ratings)
    grades = project.lake(
        "select dataset, list_sort(list(grade)) as grades from lake.human_ratings group by all order by all"
    )
    assert [row["grades"] for row in grades] == [["B", "B"], ["A", "B", "tie"]]


def test_a_vote_needs_its_rater_and_a_word_among_ratings_is_pointed_out(project):
    vote = {"completed_by": None, "result": [{"type": "pairwise", "value": {"selected": "right"}}]}
    task = {"id": 1, "data": {"prompt": CITY, "answer1": WRONG, "answer2": RIGHT}, "annotations": [vote]}
    assert "row 1: completed_by is empty" in project("ingest", project.write("export.json", [task]), code=2).err
    project.load("d", candidates=[{"id": "r", "prompt": "q", "response": "a"}])
    ratings = [{"response_id": "r", "rater": rating, "rating": rating} for rating in ("4", "5", "about 5")]
    said = project("ingest", project.write("ratings.jsonl", ratings), "--dataset", "d")
    assert "count in no mean rating: 1." in said.err


def test_words_for_pass_and_fail_and_saved_pointwise_replies(project):
    words = {"PASS": 1, "fail": 0, "Yes": 1, "no": 0, "correct": 1, "true": 1, "False": 0}
    project.load(
        "d",
        candidates=[{"id": word, "prompt": "q", "response": word} for word in words],
        ratings=[{"response_id": word, "rater": "r", "rating": word} for word in words],
        scores=[{"response_id": word, "judge": "given", "score": word} for word in words],
        replies=[{"response_id": "PASS", "judge": "parsed", "reply": "It makes 3 points.\nFinal Score: 8"}],
    )
    assert {row["response_id"]: row["rating"] for row in project.lake("from lake.human_ratings")} == words
    assert {row["response_id"]: row["score"] for row in project.lake("from lake.scores where judge = 'given'")} == words
    assert project.lake("select score from lake.scores where judge = 'parsed'") == [{"score": 8}]


def test_a_picture_beside_a_text_response_is_pointed_out(project):
    project.write("red.png", picture())
    file = project.write("a.jsonl", [{"question": "Colour?", "image": "red.png", "response": "red"}])
    assert "--map prompt_image=image" in project("ingest", file).err


def test_importing_again_says_how_many_it_replaces(project):
    pairs = text_pairs(3)
    project.load("d", pairs=pairs, verdicts=[v for pair in pairs for v in verdict_rows("j", pair, "A", "A")])
    said = project.load("d", verdicts=[v for pair in pairs[:2] for v in verdict_rows("j", pair, "B", "B")]).err
    assert "replace" in said and "4" in said


def test_an_archive_is_called_one(project):
    with zipfile.ZipFile(project.folder / "a.zip", "w") as archive:
        archive.writestr("a.csv", "prompt\n")
    assert "archive" in project("ingest", project.folder / "a.zip", code=2).err


def test_valid_utf_8_is_never_taken_for_anything_else():
    rng = random.Random(0)
    for _ in range(300):
        text = "id,score\n" + "".join(rng.choices("ab 1,\n−é“→✓≤中😀€", k=rng.choice([3, 30])))
        assert text.encode().decode(encoding_of(text.encode())) == text


@pytest.mark.parametrize(("log", "scores"), [("scored.eval", [0] * 2 + [1] * 8), ("model_graded.json", [1] * 3)])
def test_inspect_logs(project, log, scores):
    project("ingest", shared_data(f"inspect_logs/{log}"))
    assert [row["score"] for row in project.lake("from lake.scores order by score")] == scores


def test_an_unscored_sample_is_not_a_zero(project):
    assert "no score" in project("ingest", shared_data("inspect_logs/unscored.eval")).err
    assert (project.count("lake.responses"), project.count("lake.scores")) == (10, 0)


def test_promptfoo_results(project):
    def result(model, output, grading, **more):
        asked = {"provider": {"id": model}, "prompt": {"raw": CITY, "label": "t"}, "success": False, "score": 0}
        return {**asked, "response": {"output": output}, "gradingResult": grading, **more}

    results = [
        result("good", RIGHT, {"pass": True, "score": 1, "reason": "ok"}),
        result("poor", WRONG, {"pass": False, "score": 0.25, "reason": "no"}),
        result("failed", "half a", None, failureReason=2),
    ]
    project("ingest", project.write("results.json", {"evalId": "e", "results": {"version": 3, "results": results}}))
    found = project.lake(
        "from lake.responses left join (from lake.scores where criterion = 'overall') using (response_id)"
    )
    assert {row["generator"]: row["score"] for row in found} == {"good": 1, "poor": 0.25, "failed": None}


ODD_VERDICTS = [
    *({"verdict": value} for value in ("left", "Tie", "", None, "maybe", 1)),
    *({"pair_id": value} for value in (" p1 ", 7, "é", None, "unknown")),
    *({"confidence": value} for value in (1, 1.5, "0,5", float("nan"), None)),
    *({"cost_usd": value} for value in (-1, 0, float("inf"), None)),
    *({"sample": value} for value in (1.0, -1, "2", None)),
    *({"reply": value} for value in ("", "\ud83d", 5, None)),
    *({"order": "Swapped"}, {"status": "refused"}, {"judge": None}, {"winner": "B"}, {"note": [1]}),
]


def test_verdicts_load_the_same_in_bulk_as_row_by_row(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 300)
    plain = {"pair_id": "p0", "order": "forward", "sample": 0, "verdict": "A", "confidence": 0.5, "cost_usd": 0.1}
    rows = [{**plain, "reply": "why", "status": "ok"} | odd for each in ODD_VERDICTS for odd in (*[{}] * 4, each)]
    lines = [json.dumps({"judge": f"j{number}", **row}) for number, row in enumerate(rows)]
    text = "\n".join([*lines[:50], "", "{broken", *lines[50:], lines[0].replace('"A"', '"B"')])
    taken, results = [], []
    load = bulk.load_verdicts
    monkeypatch.setattr(bulk, "load_verdicts", lambda *given: taken.append(load(*given)) or taken[-1])
    # Only UTF-8 is read in bulk.
    for encoding in ("utf-8", "utf-16"):
        project = Project(tmp_path / encoding)
        project.load("d", pairs=[*text_pairs(2), *({**text_pairs(1, 2)[0], "id": name} for name in ("7", "é"))])
        said = project(
            "ingest", project.write("v.jsonl", text.encode(encoding)), "--dataset", "d", "--skip-bad-rows"
        ).err
        saved = project.lake("""
            select judgments.* exclude (run, call_id), reply, cost_usd
            from lake.judgments as judgments left join lake.calls using (call_id) order by all""")
        results.append((saved, re.sub(r"\S*rejects\S*|" + encoding, "", said)))
    assert results[0] == results[1] and 20 < taken.count(True) < len(taken) and len(results[0][0]) > 130
