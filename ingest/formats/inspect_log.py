"""Inspect's .eval and .json logs: each sample is a candidate, and each scorer a judge."""

from contextlib import suppress
from typing import Any

from judgelake.content import Content, content_hash, identity, is_complete, text_content
from judgelake.ingest.batch import Batch, Format
from judgelake.ingest.options import Options
from judgelake.ingest.reading.problems import BadFile, BadRow
from judgelake.ingest.reading.row import Row
from judgelake.ingest.reading.source import Source
from judgelake.replies.reading import OVERALL
from judgelake.system.hashing import digest

# Correct, incorrect, partly correct and no answer, as Inspect's own metrics count them.
_GRADES = {"C": 1.0, "I": 0.0, "P": 0.5, "N": 0.0}
_ATTACHED, _REMOVED = "attachment://", "<base64-data-removed>"


def _detect(source: Source, options: Options) -> bool:
    described = (source.document or {}).get("eval")
    return isinstance(described, dict) and {"task", "model"} <= described.keys()


def _load(source: Source, batch: Batch) -> None:
    document = source.document or {}
    is_json = "eval" in source.columns or "samples" in document
    samples = list(enumerate(document.get("samples") or (), 1)) if is_json else source.records()
    if is_json and not samples:
        raise BadFile("it is a log without samples. Run the evaluation with log_samples on")
    task, model = str(document["eval"]["task"]), batch.options.generator or str(document["eval"]["model"])
    log = digest(
        [document["eval"].get(name) for name in ("eval_id", "run_id", "created")],
        source.stem * ("run_id" not in document["eval"]),
    )
    batch.each(samples, lambda sample: _load_sample(batch, batch.row(sample), task, model, log))


def _resolved(value: Any, attachments: dict[str, Any]) -> Any:
    """Long texts and images are stored once, and named where they are used. A removed image leaves its place."""
    if isinstance(value, dict) and _resolved(value.get("image"), attachments) == _REMOVED:
        return {"type": "image"}
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    is_attached = isinstance(value, str) and value.startswith(_ATTACHED)
    return attachments.get(value.removeprefix(_ATTACHED), value) if is_attached else value


def _seen(batch: Batch, sample: Row) -> Content:
    """What the model was shown, after any system message and template: the messages before its own first one."""
    given, attachments = sample.get("input"), sample.get("attachments") or {}
    messages = [message for message in sample.get("messages") or () if isinstance(message, dict)]
    examples = (
        sum(isinstance(m, dict) and m.get("role") == "assistant" for m in given) if isinstance(given, list) else 0
    )
    answers = [place for place, message in enumerate(messages) if message.get("role") == "assistant"]
    if shown := messages[: answers[examples]] if len(answers) > examples else messages:
        return batch.content.read(batch.row({"messages": _resolved(shown, attachments)}), "messages") or Content()
    options = "\n".join(f"{chr(ord('A') + n)}) {choice}" for n, choice in enumerate(sample.get("choices") or ()))
    asked = batch.content.read(batch.row({"input": _resolved(given, attachments)}), "input")
    return Content([*(asked or ()), *text_content(options)])


def _own_id(batch: Batch, noun: str, usual: str, content: Content, log: str | None = None) -> str:
    """Two logs of one task use the same ids. The first keeps them, and a later one that differs gets its own."""
    if (key := f"inspect {noun}s") not in batch.memory:
        query = f"select {noun}_id, content_hash, metadata ->> 'inspect_log' from before.{noun}s"
        batch.memory[key] = {name: tuple(owner) for name, *owner in batch.lake.execute(query).fetchall()}
    own_hash = content_hash(content)
    first_hash, first_log = batch.memory[key].setdefault(usual, (own_hash, log))
    is_first = own_hash == first_hash and first_log in (None, log)
    return usual if is_first else f"{usual}@{digest(identity(content), log)[:8]}"


def _load_sample(batch: Batch, sample: Row, task: str, model: str, log: str) -> None:
    choices = batch.row(sample.get("output") or {}, "output").get("choices")
    scores = batch.row(sample.get("scores") or {}, "scores").values
    if not choices and not scores:
        return batch.note("{n} samples have no output and no score, as after an error, and were left out")
    if not choices:
        batch.note("{n} samples were scored without an output, as after a time limit. Their response is empty")
    message = batch.row(choices[0], "output").get("message") if choices else ""
    output = batch.content.read(batch.row({"output": _resolved(message, sample.get("attachments") or {})}), "output")
    prompt, output, target = _seen(batch, sample), output or Content(), sample.get("target")
    if not (is_complete(prompt) and is_complete(output)):
        batch.note("{n} samples lack their images, which the log left out. Their scores count, but no judge sees them")
    reference = text_content("\n".join(map(str, target)) if isinstance(target, list) else str(target or ""))
    sample_id = f"{task}/{sample.required('id')}"
    prompt_id = _own_id(batch, "prompt", sample_id, prompt)
    batch.prompt(batch.options.task or task, prompt, prompt_id, reference=reference, source=task)
    response_id = _own_id(batch, "response", f"{model}/{sample_id}/{sample.word('epoch') or 1}", output, log)
    batch.response(prompt_id, output, model, response_id, role="candidate", metadata={"inspect_log": log})
    if not sum(_add_scores(batch, response_id, name, batch.row(score), len(scores)) for name, score in scores.items()):
        batch.note("{n} samples have no score. They are candidates without one, and count as neither pass nor fail")


def _add_scores(batch: Batch, response_id: str, scorer: str, score: Row, scorers: int) -> int:
    value = score.get("value")
    added = 0
    for criterion, each in (value if isinstance(value, dict) else {OVERALL: value}).items():
        if (number := _number(batch, each)) is not None:
            judge = batch.judge(scorer, "pointwise", one_of_several=scorers > 1)
            reading = {"score": number, "status": "ok", "origin": "given", "reply": score.text("explanation")}
            batch.add(
                "scores", {"response_id": response_id, "judge": judge, "criterion": criterion, "sample": 0, **reading}
            )
            added += 1
    return added


def _number(batch: Batch, value: Any) -> float | None:
    with suppress(BadRow):
        return _GRADES[value] if isinstance(value, str) and value in _GRADES else batch.row({"v": value}).score("v")
    return None


FORMAT = Format("inspect", _detect, _load)
