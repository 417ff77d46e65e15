"""Label Studio's JSON export: each task is a pair or a response, and each question of an annotation a criterion."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from judgelake.ingest.batch import Batch, Format
from judgelake.ingest.formats import candidates, pairs, readings
from judgelake.ingest.options import Options
from judgelake.ingest.reading.columns import squeezed
from judgelake.ingest.reading.problems import BadFile, BadRow
from judgelake.ingest.reading.row import Row
from judgelake.ingest.reading.source import Source, of_records
from judgelake.replies.reading import OVERALL
from judgelake.wording.figures import listed

_VOTES = "annotations"
_DECIDING = (OVERALL, "overallpreference", "overallquality", "preference", "winner", "better", "best", "label")


def _detect(source: Source, options: Options) -> bool:
    tasks = source.first_rows(1) if {"data", _VOTES} <= set(source.columns) else []
    return any(isinstance(task.get("data"), dict) and isinstance(task.get(_VOTES), list) for task in tasks)


def _flat(task: Any) -> Any:
    is_task = isinstance(task, dict) and isinstance(task.get("data"), dict)
    return {"id": task.get("id"), **task["data"], _VOTES: task.get(_VOTES)} if is_task else task


def _load(source: Source, batch: Batch) -> None:
    flat = of_records(source.path, source.name, lambda: ((n, _flat(task)) for n, task in source.records()))
    is_of_pairs = not pairs.BY_SIDE.missing(flat.columns, batch.options)
    if not is_of_pairs and candidates.CANDIDATES.missing(flat.columns, batch.options):
        raise BadFile(
            f"its tasks have the fields {', '.join(name for name in flat.columns if name != _VOTES)}. "
            "Name the left and "
            "right with --map response_a=…,response_b=…; or a single one with --map prompt=…,response=…"
        )
    overall = _overall(_questions(flat, batch), batch, is_of_pairs)
    columns = {**(pairs.BY_SIDE if is_of_pairs else candidates.CANDIDATES).columns, _VOTES: ()}
    load = _load_pair if is_of_pairs else _load_response
    batch.each_row(replace(flat, notes=source.notes), columns, lambda row: load(row, batch, overall))
    if is_of_pairs:
        batch.note(
            'a vote for "left" is for side A. A label takes as many votes as `min_raters` under [labels], 3 by default'
        )


def _answers(task: Row, batch: Batch) -> Iterator[tuple[str, Row]]:
    """Each question's name, with a row of who answered and what. Free text is no answer."""
    for annotation in map(batch.row, task.get(_VOTES) or ()):
        author = annotation.get("completed_by")
        name = author.get("email") or author.get("id") if isinstance(author, dict) else author
        for result in map(batch.row, () if annotation.get("was_cancelled") else annotation.get("result") or ()):
            value, question = batch.row(result.get("value"), "a result"), result.word("from_name") or OVERALL
            # The Pairwise tag gives `selected`, the Choices tag a list, and Rating and Number a number.
            given = [*(value.get("choices") or ()), *map(value.get, ("selected", "rating", "number"))]
            chosen = [choice for choice in given if choice not in (None, "none")]
            if len(chosen) > 1:
                batch.note(f'{{n}} answers to "{question}" tick several choices, and were left out')
            elif chosen:
                yield question, batch.row({"completed_by": name, question: chosen[0]})


def _questions(flat: Source, batch: Batch) -> list[str]:
    found, noted = set[str](), batch.notes.copy()
    for _, task in flat.records():
        # A bad task is reported when it is loaded.
        with suppress(BadRow):
            found |= {question for question, _ in _answers(batch.row(task), batch)}
    batch.notes = noted
    return sorted(found)


def _overall(questions: list[str], batch: Batch, is_needed: bool) -> str | None:
    """The question that gives the label. Single responses can do without one."""
    if mapped := [name for name in questions if squeezed(name) == squeezed(batch.options.map.get("label", "."))]:
        batch.mapped.add("label")
    named = [[name for name in questions if squeezed(name) in usual] for usual in (_DECIDING[:1], _DECIDING)]
    clear = next((found for found in (mapped, *named, questions) if len(found) == 1), None)
    if clear is None and questions and is_needed:
        raise BadFile(
            f"it asks several questions: {listed(questions, 30)}. Say which one gives the label, with --map label=NAME"
        )
    if len(questions) > 1:
        batch.note(
            f"each question is a criterion: {listed(questions, 30)}"
            + (f'. "{clear[0]}" is the overall one' if clear else "")
        )
    return clear[0] if clear else None


def _load_pair(row: Row, batch: Batch, overall: str | None) -> None:
    pair_id = pairs.load_sides(row, batch)
    for question, answer in _answers(row, batch):
        rater = answer.required("completed_by")
        try:
            readings.add_vote(
                batch, pair_id, rater, answer.side(question), OVERALL if question == overall else question
            )
        except BadRow:
            if question == overall:
                raise
            batch.note(f'{{n}} answers to "{question}" name no side, and were left out')


def _load_response(row: Row, batch: Batch, overall: str | None) -> None:
    response_id = candidates.load_candidate(row, batch)
    for question, answer in _answers(row, batch):
        about = {"response_id": response_id, "criterion": OVERALL if question == overall else question}
        rating = {"rater": answer.required("completed_by"), "rating": answer.get(question)}
        readings.load_rating(batch.row({**about, **rating}), batch)


FORMAT = Format("label-studio", _detect, _load)
