"""promptfoo's JSON results: each output is a candidate, and its assertions are the criteria of one judge."""

import json
from collections import Counter
from typing import Any

from judgelake.content import Content, identity, text_content
from judgelake.ingest.batch import Batch, Format
from judgelake.ingest.options import Options
from judgelake.ingest.reading.row import Row
from judgelake.ingest.reading.source import Source
from judgelake.replies.reading import OVERALL
from judgelake.system.hashing import derived_id

# `failureReason` for a call that failed, which promptfoo scores as 0.
_ERROR = 2


def _results(source: Source) -> list[Any]:
    found = (source.document or {}).get("results")
    found = found.get("results") if isinstance(found, dict) else found
    return found if isinstance(found, list) else []


def _detect(source: Source, options: Options) -> bool:
    return any(
        isinstance(first, dict) and {"provider", "prompt", "success"} <= first.keys() for first in _results(source)[:1]
    )


def _load(source: Source, batch: Batch) -> None:
    results = _results(source)
    templates = {str(result.get("prompt", {}).get("label")) for result in results if isinstance(result, dict)}
    repeats: Counter[str] = Counter()
    batch.each(
        enumerate(results, 1), lambda result: _load_result(batch, batch.row(result), len(templates) > 1, repeats)
    )


def _load_result(batch: Batch, result: Row, names_template: bool, repeats: Counter[str]) -> None:
    output = batch.row(result.get("response") or {}, "response").get("output")
    if output is None:
        return batch.note("{n} results have no output, as after an error, and were left out")
    prompt, provider = batch.row(result.get("prompt"), "prompt"), batch.row(result.get("provider"), "provider")
    generator = batch.options.generator or provider.word("label") or provider.required("id")
    generator += f" with {prompt.word('label')}" if names_template else ""
    task, asked, variables = batch.options.task or "general", batch.content.read(prompt, "raw"), result.get("vars")
    name = f"{generator}/{derived_id(task, identity(asked or Content()))}"
    if names_template and isinstance(variables, dict) and variables:
        batch.note("a template is part of the generator, and the prompt is the test's variables, which templates share")
        asked = text_content("\n".join(f"{key}: {_as_text(value)}" for key, value in sorted(variables.items())))
    prompt_id = batch.prompt(task, asked, metadata=variables)
    repeats[name] += 1
    content = text_content(_as_text(output))
    response_id = batch.response(prompt_id, content, generator, f"{name}/{repeats[name]}", role="candidate")
    grading = batch.row(result.get("gradingResult") or {}, "gradingResult")
    # Without an assertion, promptfoo passes whatever comes back.
    if result.get("failureReason") == _ERROR or not grading.values or grading.get("reason") == "No assertions":
        return batch.note("{n} results were not graded. They are candidates without a score")
    judge = batch.judge("promptfoo", "pointwise")
    for criterion, (score, reason, has_failed) in _criteria(batch, grading).items():
        reading = {
            "score": None if has_failed else score,
            "status": "error" if has_failed else "unparseable" if score is None else "ok",
            "origin": "given",
            "reply": reason,
        }
        batch.add(
            "scores", {"response_id": response_id, "judge": judge, "criterion": criterion, "sample": 0, **reading}
        )


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _grader_failed(result: Row) -> bool:
    return isinstance(metadata := result.get("metadata"), dict) and bool(metadata.get("graderError"))


def _criteria(batch: Batch, grading: Row) -> dict[str, tuple[float | None, str | None, bool]]:
    """Each one's score and reason, and whether its grader failed. promptfoo itself scores that as 0."""
    parts = list(map(batch.row, grading.get("componentResults") or ()))
    if has_failed := any(map(_grader_failed, (grading, *parts))):
        batch.note("the grader failed on {n} results. They have no score there, where promptfoo counts 0")
    fails_anyway = any(part.passes("pass") == 0 and not _grader_failed(part) for part in parts)
    found = {
        OVERALL: (grading.number("score"), grading.text("reason"), has_failed),
        "pass": (grading.passes("pass"), None, has_failed and not fails_anyway),
    }
    for number, part in enumerate(parts, 1):
        assertion = batch.row(part.get("assertion") or {})
        name = assertion.word("metric") or assertion.word("type") or "assertion"
        found[f"{name} {number}" if name in found else name] = (
            part.number("score"),
            part.text("reason"),
            _grader_failed(part),
        )
    return found


FORMAT = Format("promptfoo", _detect, _load)
