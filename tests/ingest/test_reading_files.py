"""Files as people save them give the same lake as clean ones, or a message."""

import base64
import csv
import gzip
import io
import json

import numpy as np
import openpyxl
import PIL.Image
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from aiohttp import web

from judgelake.ingest.reading import encoding
from judgelake.material import images
from tests.support.project import Project, picture, text_pairs

HEADER = ["id", "prompt", "response_a", "response_b", "label"]
ROWS = [
    ["007", "Café; or, tea?", 'a "quoted"\nline', "NA", "A"],
    ["7", "null", "=1+1", " spaced ", "B"],
    ["NA", "q", "x", "y", "tie"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
PAIRS = """
    select pair_id, prompts.content as prompt, a.content as a, b.content as b, label from lake.pairs
    join lake.prompts using (prompt_id) join lake.responses as a on a.response_id = response_a_id
    join lake.responses as b on b.response_id = response_b_id order by pair_id"""


def delimited(separator=",", header=HEADER, rows=ROWS, above=()):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([*above, header, *rows])
    return text.getvalue()


def workbook(*rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes only"])
    sheet = book.create_sheet("data")
    for row in rows:
        sheet.append(row)
    sheet["C4"].data_type = "s"
    book.save(saved)
    return saved.getvalue()


def parquet(rows):
    saved = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), saved)
    return saved.getvalue()


def read_back(project):
    return [
        [row[k] if isinstance(row[k], str | None) else "|".join(p["value"] for p in row[k]) for k in row]
        for row in project.lake(PAIRS)
    ]


FORMS = {
    "plain.csv": delimited(),
    "semicolons.csv": delimited(";", above=[["sep=;"]]),
    "tabs.tsv": delimited("\t"),
    "bom.csv": delimited().encode("utf-8-sig"),
    "utf16.txt": delimited("\t").encode("utf-16"),
    "utf16-no-mark.csv": delimited().encode("utf-16-be"),
    "windows.csv": delimited(";").encode("cp1252"),
    "titled.csv": delimited(above=[["My pairs, final"], []], rows=[ROWS[0], [], ["", "", "", "", ""], *ROWS[1:]]),
    "headers.csv": delimited(header=[" ID", "Question", "Answer A", "answer-b", "WINNER "]),
    "labels.csv": delimited(
        rows=[[*row[:4], label] for row, label in zip(ROWS, ("model_a", "B>A", "tie (bothbad)"), strict=True)]
    ),
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "book.xlsx": workbook(["My pairs"], HEADER, *ROWS),
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"data": RECORDS}),
    "lines.json": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "misnamed.csv": parquet(RECORDS),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_pairs(project, name):
    project("ingest", project.write(name, FORMS[name]))
    assert read_back(project) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "a.csv: it is empty"),
        ("a.csv", delimited(rows=[]), "a.csv: it has no rows"),
        ("a.csv", delimited(rows=[["1", "q", "x", "y", "0"]]), 'a.csv, row 2: label "0" could mean either side'),
        ("a.csv", delimited(rows=[["1", "q", "x", "y", "maybe"]]), 'row 2: label "maybe" is not A, B or tie'),
        ("a.csv", delimited(rows=[["1", "q", "x", "y, z", "y", "A"]]), "row 2: it has 6 cells and the header has 5"),
        ("a.csv", delimited(rows=[]) + '1,q,"open,y,A\n2,q,x,y,A\n', "row 2: its quotes do not match"),
        ("a.csv", delimited(rows=[ROWS[0], [*ROWS[0][:4], "B"]]), 'row 3: the pair "007" is also in row 2'),
        (
            "a.csv",
            delimited(header=["id", "prompt", "response_a", "other", "label"]).replace("id,", "n,"),
            "--map response_b=COLUMN",
        ),
        (
            "a.csv",
            "question,instruction,answer_a,answer_b\nq,i,x,y\n",
            '"question" and "instruction" could both be prompt',
        ),
        ("a.csv", delimited(rows=[["1", "Привет", "x", "y", "A"]]).encode("cp1251"), "line 2 is not UTF-8"),
        ("a.csv", "prompt,image_a,image_b\nq,cat.png,cat.png\n", 'a.csv, row 2: image_a "cat.png" not found in'),
        ("a.csv", "prompt,image_a,image_b\nq,a.csv,a.csv\n", "is not a PNG, JPEG, WebP or GIF"),
        ("a.csv", "pair_id,judge,verdict\nnone,j,A\n", 'row 2: the dataset "a" has no pair "none"'),
        ("a.csv", "pair_id,winner\np,A\n", "could hold labels or a judge's verdicts"),
        ("a.csv.gz", gzip.compress(delimited().encode())[:-12], "gzip data is damaged"),
        ("a.jsonl", json.dumps(RECORDS[0]) + '\n{"id": \n', "a.jsonl, row 2: it is not valid JSON"),
        ("a.json", json.dumps(RECORDS)[:-1], "The file may be cut off"),
        ("a.json", "[" * 100_000, "nested more than 100 levels"),
        ("a.jsonl", json.dumps({**RECORDS[0], "response_b": None}), "row 1: response_b is empty"),
        ("a.xlsx", workbook(HEADER, ["1", "#N/A", "x", "y", "A"]), "row 2: prompt holds the spreadsheet error #N/A"),
        ("a.parquet", parquet(RECORDS)[:-30], "damaged Parquet"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_file_says_where_and_why_and_writes_nothing(project, name, content, message):
    assert message in project("ingest", project.write(name, content), code=2).err
    assert project.files() == []


def test_all_problems_are_reported_together_and_can_be_skipped(project):
    rows = text_pairs(5)
    rows[1]["label"], rows[3]["prompt"] = "?", ""
    verdicts = [{"pair_id": name, "judge": "j", "verdict": "A"} for name in ("p0", "p1")]
    files = project.write("pairs.csv", rows), project.write("verdicts.csv", verdicts)
    report = project("ingest", *files, code=2).err
    assert all(place in report for place in ("pairs.csv, row 3", "pairs.csv, row 5", "verdicts.csv, row 3"))
    project("ingest", *files, "--skip-bad-rows")
    assert (project.count("lake.pairs"), project.count("lake.judgments")) == (3, 1)
    [rejects] = (project.root / "rejects").iterdir()
    saved = [json.loads(line) for line in rejects.read_text().splitlines()]
    assert [row["data"] for row in saved] == [rows[1], rows[3], verdicts[1]] and saved[1]["reason"] == "prompt is empty"


def test_map_and_labels(project):
    file = project.write(
        "a.csv",
        delimited(header=["id", "ask", "l", "r", "w"], rows=[["1", "q", "x", "y", "1.0"], ["2", "q", "x", "z", "0"]]),
    )
    mapping = ["--map", "prompt=ask,response_a=l", "--map", "response_b=r", "--labels", "0=A,1=B"]
    assert 'has a column "nope"' in project("ingest", file, *mapping, "--map", "label=nope", code=2).err
    project("ingest", file, *mapping, "--map", "label=w")
    assert [row[-1] for row in read_back(project)] == ["B", "A"]


@pytest.mark.parametrize(
    ("separator", "values", "flags", "expected"),
    [
        (";", ["0,5", "1,234"], [], [0.5, 1.234]),
        ("\t", ["0,5", "1,234"], [], [0.5, 1.234]),
        (",", ["1,234.5", "−2"], [], [1234.5, -2]),
        (",", ["1,234", ""], ["--decimal", "point"], [1234, None]),
        (",", ["1,234", "2"], [], "could be a fraction or thousands"),
        (";", ["0,5", "1.234"], [], "another decimal mark"),
        (",", ["high", "2"], [], "is not a number"),
    ],
)
def test_numbers(project, separator, values, flags, expected):
    project.load("d", pairs=text_pairs(1))
    rows = [["p0", side, "j", value] for side, value in zip("AB", values, strict=True)]
    command = [
        "ingest",
        project.write("s.csv", delimited(separator, ["pair_id", "side", "judge", "score"], rows)),
        "--dataset",
        "d",
        *flags,
    ]
    if isinstance(expected, str):
        assert expected in project(*command, code=2).err
    else:
        project(*command)
        query = "select score from lake.scores, lake.pairs order by response_id != response_a_id"
        assert [row["score"] for row in project.lake(query)] == expected


@pytest.mark.parametrize(
    ("name", "written"),
    [("d.jsonl", list), ("d.csv", json.dumps), ("d.csv", str), ("d.csv", lambda turns: str(np.array(turns)))],
    ids=["json", "json in csv", "a list from pandas", "an array from pandas"],
)
def test_chat_messages(project, name, written):
    def chat(*texts):
        return written([{"role": ("user", "assistant")[turn % 2], "content": text} for turn, text in enumerate(texts)])

    rows = [
        {"id": "1", "prompt": "hi", "chosen": chat("hi", "hello"), "rejected": chat("hi", "it's {a} {b}")},
        {"id": "2", "chosen": chat("hi", "yo", "sum?", "4"), "rejected": chat("hi", "yo", "sum?", "5")},
    ]
    project("ingest", project.write(name, rows))
    assert read_back(project) == [
        ["1", "hi", "hello", "it's {a} {b}", "A"],
        ["2", "User: hi|Assistant: yo|User: sum?", "4", "5", "A"],
    ]


def test_images_by_path_data_url_and_embedded_bytes_are_stored_once(project):
    red, blue = picture("red", "WEBP"), picture("blue", "GIF")
    project.write("pics/red.jpg", red)
    url = "data:image/png;base64," + base64.b64encode(blue).decode()
    project("ingest", project.write("a.csv", [{"prompt": "q", "image_a": "pics\\red.jpg", "image_b": url}]))
    embedded = [{"prompt": "q", "image_a": {"bytes": red, "path": None}, "image_b": {"bytes": blue, "path": "x.png"}}]
    project("ingest", project.write("b.parquet", parquet(embedded)))
    assert {path.read_bytes() for path in (project.root / "lake/images").glob("*/*")} == {red, blue}
    assert project.count("(select distinct content_hash from lake.responses)") == 2


@pytest.mark.parametrize("spelling", ["../private.png", "link.png", "{folder}/private.png"])
def test_a_path_outside_the_folder_needs_permission(project, spelling):
    private = project.write("private.png", picture())
    file = project.write(
        "download/a.csv", [{"prompt": "q", "image_a": spelling.format(folder=project.folder), "response_b": "x"}]
    )
    (file.parent / "link.png").symlink_to(private)
    assert "--image-root" in project("ingest", file, code=2).err
    project("ingest", file, "--image-root", project.folder)


def test_urls_are_fetched_only_when_asked(project, server):
    server.answer = lambda seen: web.Response(body=picture())
    file = project.write("a.csv", [{"prompt": "q", "image_a": f"{server.address}/a.png", "response_b": "x"}])
    assert "--fetch-urls" in project("ingest", file, code=2).err and not server.seen
    project("ingest", file, "--fetch-urls")
    assert len(server.seen) == 1


def test_limits(tmp_path, monkeypatch):
    project = Project(tmp_path)
    project.write("huge.png", picture(0, size=(11_000, 11_000), mode="1"))
    project.write("cut.jpg", picture(kind="JPEG", size=(600, 600))[:-800])
    report = project(
        "ingest",
        project.write(
            "a.csv", [{"prompt": "q", "image_a": name, "response_b": "x"} for name in ("huge.png", "cut.jpg")]
        ),
        code=2,
    ).err
    assert "more than 100,000,000 pixels" in report and '"cut.jpg" is damaged' in report
    monkeypatch.setattr(encoding, "ALWAYS_EXPANDS_TO", 2**20)
    assert "expands beyond" in project("ingest", project.write("b.csv.gz", gzip.compress(b" " * 2**24)), code=2).err
    monkeypatch.setattr(encoding, "MAX_ROW_BYTES", 2**20)
    long_row = delimited(rows=[["1", "q" * 2**21, "x", "y", "A"]])
    assert "row 2: it is longer than 1 MB" in project("ingest", project.write("c.csv", long_row), code=2).err


def test_images_reach_a_judge_looking_right():
    def sent(data, **limits):
        prepared = images.prepare(data, **limits)
        return PIL.Image.open(io.BytesIO(prepared.data)), prepared

    for kind in images.MEDIA_TYPES:
        assert images.prepare(picture(kind=kind)) == images.Prepared(picture(kind=kind), images.MEDIA_TYPES[kind])
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    image, prepared = sent(picture(kind="JPEG", exif=exif))
    assert image.size == (24, 32) and "rotated upright" in prepared.changes
    assert sent(picture((0, 0, 0, 0), mode="RGBA"))[0].getpixel((0, 0)) == (255, 255, 255)
    assert sent(picture((0, 255, 255, 0), "JPEG", mode="CMYK"))[0].getpixel((0, 0)) == pytest.approx((255, 0, 0), abs=3)
    assert sent(picture(32896, mode="I;16"))[0].getpixel((0, 0)) == (128, 128, 128)
    assert "downscaled from 32x24 to 16x12" in sent(picture(), max_side=16)[1].changes
