"""ROVER: its two datasets with a folder of generations, and its result files."""

import json
import re
from typing import Any

from judgelake.content import Content, text_content
from judgelake.ingest.batch import Batch, Format
from judgelake.ingest.formats.generations import generated_image, generated_text, generator
from judgelake.ingest.formats.table import TableFormat, exactly
from judgelake.ingest.options import Options
from judgelake.ingest.reading.problems import BadRow, quoted
from judgelake.ingest.reading.row import Row
from judgelake.ingest.reading.source import Source
from judgelake.material.benchmarks import rubric_criteria
from judgelake.material.solutions import is_correct

IG, TG = "rover-ig", "rover-tg"
_IG_ID = re.compile(r"(science|culture|humanity|common_sense|logic)_([a-z]+)_\d+")
_RENAMED = {"humanity": "culture", "synthetic": "imaginative", "math": "mathematical"}


def _groups(task_id: str) -> dict[str, Any]:
    """ROVER's summaries group by the parts of the id."""
    if match := _IG_ID.fullmatch(task_id):
        dimension, kind = (_RENAMED.get(name, name) for name in match.groups())
        return {"benchmark": IG, "source": dimension, "category": kind}
    return {"benchmark": TG, "source": task_id.rpartition("_")[0] or task_id}


def _add_generation(batch: Batch, task_id: str, answer: str | None = None, question: str = "") -> None:
    if image := generated_image(batch, f"gen_{task_id}"):
        text, model = generated_text(batch, f"gen_{task_id}.txt"), generator(batch)
        correct = is_correct(text, answer, question) if answer else None
        content = Content([*text_content(text), image])
        batch.response(task_id, content, model, f"{model}/{task_id}", role="candidate", correct=correct)


def _content(batch: Batch, row: Row, text: str, *images: str) -> Content:
    return Content([*text_content(text), *(image for name in images for image in batch.content.images(row, name))])


def _load_ig(row: Row, batch: Batch) -> None:
    task_id = row.required("id")
    groups = _groups(task_id)
    if groups["benchmark"] != IG:
        groups = {"benchmark": IG, "source": row.required("dimension"), "category": row.word("reasoning_type")}
    prompt = _content(batch, row, row.required("prompt"), "image")
    target = _content(batch, row, row.text("target_description") or "", "target_image")
    batch.prompt(
        groups["source"], prompt, task_id, reference=target, metadata={"keywords": row.get("keywords")}, **groups
    )
    _add_generation(batch, task_id)


def _load_tg(row: Row, batch: Batch) -> None:
    task_id, kind, listed = row.required("id"), row.required("problem_type"), row.get("answer")
    answer = json.dumps([str(item) for item in listed]) if isinstance(listed, list) else row.text("answer")
    prompt = _content(batch, row, row.required("prompt"), "image", "image2")
    reference = _content(batch, row, answer or "", "reasoning_image")
    batch.prompt(kind, prompt, task_id, reference=reference, **{**_groups(task_id), "benchmark": TG, "category": kind})
    # An embodied answer is a trajectory, which no published rule scores.
    _add_generation(batch, task_id, None if kind == "embodied" else answer, prompt.text)


def _add_results(batch: Batch, task_id: str, results: Row, normalised: bool) -> None:
    groups, model = _groups(task_id), generator(batch)
    criteria = rubric_criteria(groups["benchmark"])
    judge = batch.judge("rover-judge", "pointwise", criteria)
    batch.prompt(groups["source"], None, task_id, is_placeholder=True, **groups)
    response_id = batch.response(task_id, None, model, f"{model}/{task_id}", role="candidate", is_placeholder=True)
    for name in (str(criterion["criterion"]) for criterion in criteria):
        nested = results.get(name) if isinstance(results.get(name), dict) else None
        key = f"{name}_score" if f"{name}_score" in results else name
        if key not in results:
            continue
        value = batch.row(nested).number("score") if nested is not None else results.number(key)
        if value is not None and ((normalised and nested is None and key == name) or value > 5):
            value = value / 25 + 1
        if value is not None and value > 5:
            raise BadRow(f"{name} is {quoted(results.get(key))}, beyond ROVER's scale")
        # ROVER stores 0 after an exception, and would average it in as -25.
        status = "unsupported" if value is None else "ok" if value >= 1 else "error"
        reply = (nested or {}).get("reasoning") or results.get(f"{name}_reasoning")
        reading = {"score": value if status == "ok" else None, "status": status, "reply": reply and str(reply)}
        batch.add(
            "scores",
            {"response_id": response_id, "judge": judge, "criterion": name, "sample": 0, "origin": "given", **reading},
        )


def _load_summary(source: Source, batch: Batch) -> None:
    results = (source.document or {})["detailed_results"]
    batch.each(enumerate(results.items(), 1), lambda item: _add_results(batch, item[0], batch.row(item[1]), True))


def _load_metrics(source: Source, batch: Batch) -> None:
    """A task that was judged again has a later line, which wins."""
    latest = {str(row.get("key")): number for number, row in source.records() if isinstance(row, dict)}
    lines = ((n, row) for n, row in source.records() if not isinstance(row, dict) or latest[str(row.get("key"))] == n)
    batch.each(
        lines,
        lambda line: _add_results(
            batch, batch.row(line).required("key"), batch.row(line.get("result"), "result"), False
        ),
    )


def _task_ids(source: Source) -> list[str]:
    if isinstance(results := (source.document or {}).get("detailed_results"), dict):
        return list(results)
    if {"key", "result"} <= set(source.columns):
        return [str(row.get("key")) for _, row in source.records() if isinstance(row, dict)]
    return []


def _results_of(benchmark: str) -> Format:
    def detect(source: Source, options: Options) -> bool:
        return any(_groups(task_id)["benchmark"] == benchmark for task_id in _task_ids(source)[:1])

    def load(source: Source, batch: Batch) -> None:
        (_load_summary if "detailed_results" in (source.document or {}) else _load_metrics)(source, batch)

    return Format("rover-results", detect, load, benchmark, holds_results=True)


TABLES = [
    TableFormat(
        IG,
        exactly(
            "id", "dimension", "reasoning_type", "prompt", "keywords", "target_description", "image", "target_image"
        ),
        ["id reasoning_type prompt target_description"],
        _load_ig,
        IG,
    ),
    TableFormat(
        TG,
        {**exactly("id", "problem_type", "prompt", "answer", "image", "image2"), "reasoning_image": ("refer_image",)},
        ["id problem_type prompt answer image"],
        _load_tg,
        TG,
    ),
]
RESULTS = [_results_of(IG), _results_of(TG)]
