"""Our formats for what judges and people said: `verdicts`, `scores` and `ratings`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from judgelake.ingest.batch import Batch
from judgelake.ingest.formats import bulk
from judgelake.ingest.formats.table import TableFormat
from judgelake.ingest.reading.blocks import Block
from judgelake.ingest.reading.cells import unpacked
from judgelake.ingest.reading.columns import resolve, squeezed
from judgelake.ingest.reading.content import LIST
from judgelake.ingest.reading.problems import BadRow, quoted
from judgelake.ingest.reading.row import NO_VALUE, Row, label_key
from judgelake.replies.imported import read_imported
from judgelake.replies.reading import OVERALL, READER, STATUSES

SIX_POINTS = (1.0, 6.0)
# A vote has no strength. Its place on the scale serves only the measures of agreement.
_VOTES = {"A": 5.0, "tie": 3.5, "B": 2.0}
_ORDERS = {
    **dict.fromkeys(("ab", "original", "normal", "fwd"), "forward"),
    **dict.fromkeys(("ba", "reversed", "swapped", "flipped", "rev", "backward"), "reverse"),
}
# The rater of a file that names none.
UNSIGNED = "label"
_RATER = ("annotator", "rater_id", "annotator_id", "user_id", "worker_id")
_OF_JUDGE = {
    "judge": ("evaluator", "judge_name", "judge_model", "reward_model"),
    "criterion": ("aspect", "dimension"),
    "sample": ("sample_index",),
    "status": (),
    "reply": ("raw_reply", "raw_response", "raw_output"),
    "cost_usd": (),
}


def _shared(row: Row, batch: Batch, mode: str, value: Any, unusable: str = "unparseable") -> dict[str, Any]:
    status = row.choice("status", STATUSES) or "ok"
    cost = row.number("cost_usd")
    if cost is not None and cost < 0:
        raise BadRow(f"cost_usd is {cost:g}, and cannot be negative")
    return {
        "judge": batch.judge(row.word("judge"), mode),
        "criterion": batch.spellings.of("criterion", _criterion(row)),
        "sample": row.integer("sample") or 0,
        "status": unusable if status == "ok" and value is None else status,
        "origin": "given",
        "reply": row.text("reply") or None,
        "cost_usd": cost,
    }


def _criterion(row: Row) -> str:
    name = row.word("criterion") or OVERALL
    return OVERALL if name.lower() == OVERALL else name


def _load_verdict(row: Row, batch: Batch) -> None:
    batch.add("judgments", _verdict_of(row, batch))


def _load_verdicts(block: Block, batch: Batch) -> bool:
    return "verdict" in batch.columns and bulk.load_verdicts(block, batch, VERDICTS.columns, _verdict_of)


def _verdict_of(row: Row, batch: Batch) -> dict[str, Any]:
    confidence = row.number("confidence")
    if confidence is not None and not 0 <= confidence <= 1:
        raise BadRow(f"confidence is {confidence:g}. Give it as a fraction from 0 to 1")
    if "verdict" in row or "verdict" in batch.columns:
        verdict: Any = row.side("verdict")
        values = _shared(row, batch, "pairwise", verdict)
    else:
        read = _read_reply(row, batch, is_pairwise=True)
        verdict, confidence = read["verdict"], read.get("confidence") if confidence is None else confidence
        values = _shared(row, batch, "pairwise", verdict, read["status"]) | read["about"]
    values["verdict"] = values["given_verdict"] = verdict if values["status"] == "ok" else None
    values["pair_id"], values["confidence"] = row.required("pair_id"), confidence
    values["shown_order"] = row.choice("order", ("forward", "reverse"), _ORDERS) or "forward"
    return values


def _read_reply(row: Row, batch: Batch, is_pairwise: bool) -> dict[str, Any]:
    """A status that came in the file stands, whatever a later reader makes of the reply."""
    about = {"origin": "parsed" if row.choice("status", STATUSES) in (None, "ok") else "given", "reader": READER}

    def note_doubt() -> str:
        about["is_in_doubt"] = about["origin"] == "parsed"
        batch.memory["has doubts"] = True
        return ""

    read = read_imported(is_pairwise, row.text("reply") or "", _criterion(row), batch.options.pattern, note_doubt)
    return {**read, "about": about}


def _response(row: Row) -> dict[str, str | None]:
    if response_id := row.word("response_id"):
        return {"response_id": response_id}
    side = row.side("side")
    if side not in ("A", "B") or row.word("pair_id") is None:
        raise BadRow("it needs a response_id, or a pair_id and a side of A or B")
    return {"side_of": row.word("pair_id"), "side": side}


def load_score(row: Row, batch: Batch) -> None:
    if "score" in row or "score" in batch.columns:
        score = row.score("score")
        values = _shared(row, batch, "pointwise", score)
    else:
        read = _read_reply(row, batch, is_pairwise=False)
        score = read["score"]
        values = _shared(row, batch, "pointwise", score, read["status"]) | read["about"]
    if values["criterion"] != OVERALL and not batch.options.weights:
        criteria = batch.memory.setdefault(f"criteria of {values['judge']}", set())
        if len(criteria) == 1 and values["criterion"] not in criteria:
            batch.note(
                'a response is ranked by its "overall" score. Where it has none, --weights says how criteria combine'
            )
        criteria.add(values["criterion"])
    score = score if values["status"] == "ok" else None
    batch.add("scores", {**values, **_response(row), "step": row.integer("step"), "score": score})


def add_vote(batch: Batch, pair_id: str, rater: str, side: str | None, criterion: str = OVERALL) -> None:
    if side:
        vote = {"grade": side, "rating": _VOTES[side], "scale_low": 1, "scale_high": 6, "anonymous": False}
        batch.add("human_ratings", {"pair_id": pair_id, "rater": rater, "criterion": criterion, **vote})


def rater_column(batch: Batch) -> str | None:
    if (key := f"rater of {len(batch.sources)}") not in batch.memory:
        batch.memory[key] = resolve(batch.sources[-1].columns, {"rater": _RATER}, batch.options.map).get("rater")
    column: str | None = batch.memory[key]
    return column


def add_criteria(batch: Batch, checklist: Sequence[str] = (), **subject: str | None) -> None:
    """The columns that --criteria names, as ratings of the response or the pair that this row is about."""
    add_ratings(batch, batch.named(batch.options.criteria).values, checklist, **subject)


def add_ratings(batch: Batch, cells: Mapping[str, Any], checklist: Sequence[str], **subject: str | None) -> None:
    """A list in a cell has a mark for each question of the checklist or, without one, a rating from each rater."""
    if not cells:
        return
    rater = rater_column(batch)
    signed = {"rater": batch.named([rater]).get(rater)} if rater else {}
    batch.mapped |= signed.keys()
    for name, cell in cells.items():
        try:
            for rating in _ratings_in(batch, name, cell, checklist, is_of_a_pair=bool(subject.get("pair_id"))):
                load_rating(batch.row({**subject, **signed, "criterion": name, **rating}), batch)
        except BadRow as problem:
            column = batch.columns.get("rating", name) if name == OVERALL else name
            raise BadRow(f'in the column "{column}", {problem}') from None


def _ratings_in(
    batch: Batch, name: str, cell: Any, checklist: Sequence[str], is_of_a_pair: bool
) -> list[dict[str, Any]]:
    cell = unpacked(cell, LIST)
    if isinstance(cell, list) and checklist:
        marks = enumerate(_marks(batch, cell, checklist), 1)
        return [{"rating": "pass" if mark else "fail", "step": step} for step, mark in marks if mark is not None]
    if isinstance(cell, list):
        given = [(number, value) for number, value in enumerate(cell, 1) if value is not None]
        return [{"rating": value, "rater": f"rater {number}", "is_anonymous": True} for number, value in given]
    word = batch.row({name: cell}).word(name) or ""
    if word in ("0", "1") and not is_of_a_pair and name in _columns_of_marks(batch):
        return [{"rating": "pass" if word == "1" else "fail"}]
    return [] if word.lower() in NO_VALUE else [{"rating": cell}]


def _marks(batch: Batch, listed: list[Any], checklist: Sequence[str]) -> list[bool | None]:
    if checklist and len(listed) != len(checklist):
        raise BadRow(f"there are {len(listed)} marks for the {len(checklist)} questions of the checklist")
    return [batch.row({"the mark": mark}).flag("the mark") for mark in listed]


def add_scores(
    batch: Batch,
    columns: Sequence[str],
    response_id: str,
    checklist: Sequence[str] = (),
    names: Mapping[str, str] | None = None,
) -> None:
    """Each column holds the scores of a judge of that name, unless `names` has another. A list holds marks."""
    given = batch.named(columns)
    for column, cell in given.values.items():
        name = (names or {}).get(column, column)
        cell = unpacked(cell, LIST)
        try:
            scores: dict[int | None, Any] = (
                dict(enumerate(_marks(batch, cell, checklist), 1))
                if isinstance(cell, list)
                else {None: given.score(column)}
            )
        except BadRow as problem:
            raise BadRow(f'in the column "{column}", {problem}') from None
        if all(score is None for score in scores.values()):
            batch.note(f'{{n}} rows have no score in the column "{column}"')
            continue
        judge = batch.judge(name, "pointwise", one_of_several=len(columns) > 1)
        about = {"response_id": response_id, "judge": judge, "criterion": OVERALL, "sample": 0, "origin": "given"}
        for step, score in scores.items():
            status, value = ("unparseable", None) if score is None else ("ok", float(score))
            batch.add("scores", {**about, "step": step, "status": status, "score": value})


def _columns_of_marks(batch: Batch) -> set[str]:
    """Those with only 0 and 1 hold passes and fails, whatever --scale says of the columns beside them."""
    source, scale = batch.sources[-1], batch.options.scale
    if (key := f"marks of {len(batch.sources)}") not in batch.memory:
        seen: dict[str, set[str]] = {squeezed(name): set() for name in batch.options.criteria}
        for _, record in source.records():
            for name, value in record.items() if isinstance(record, dict) else ():
                if squeezed(name) in seen and (word := label_key(str(value))) not in NO_VALUE:
                    seen[squeezed(name)].add(word)
        could_be_scores = [{"1"}] if scale else []
        if scale and min(scale) <= 0:
            could_be_scores += [{"0"}, {"0", "1"}]
        words = {name: seen[squeezed(name)] for name in batch.options.criteria}
        batch.memory[key] = {name for name, own in words.items() if own <= {"0", "1"} and own not in could_be_scores}
    return set(batch.memory[key])


def _load_wide(row: Row, batch: Batch) -> None:
    add_criteria(batch, (), **{name: row.word(name) for name in _OF_RESPONSE})
    if batch.options.scores:
        add_scores(batch, batch.options.scores, row.required("response_id"))


def load_rating(row: Row, batch: Batch) -> None:
    of_pair = row.word("pair_id") and not (row.word("response_id") or row.word("side"))
    written, rater = row.word("rating") or "", row.required("rater") if "rater" in row else UNSIGNED
    is_word = written[:1].isalpha() and written.lower() not in NO_VALUE
    if of_pair and (is_word or label_key(written) in row.dialect.labels):
        return add_vote(batch, row.required("pair_id"), rater, row.side("rating"), _criterion(row))
    passes = row.passes("rating")
    usual_scale = SIX_POINTS if of_pair else None
    scale = (0, 1) if passes is not None else batch.options.scale or usual_scale
    grade = written if is_word and passes is None else None
    rating = None if grade else row.score("rating")
    if rating is None and grade is None:
        return batch.note("{n} rows have no rating, and were left out")
    if grade:
        batch.note("ratings that are not numbers were kept as grades, and count in no mean rating: {n}")
    if scale and rating is not None and passes is None:
        if not min(scale) <= rating <= max(scale):
            raise BadRow(
                f"rating {quoted(written)} is outside {scale[0]:g}-{scale[1]:g}. State the scale with --scale LOW-HIGH"
            )
        ends = ("strongly B", "strongly A") if of_pair else ("worst", "best")
        how = "" if batch.options.scale else "; --scale states another"
        batch.note(
            f"ratings were read on the scale {scale[0]:g}-{scale[1]:g}, "
            f"where {scale[0]:g} is {ends[0]} and {scale[1]:g} is {ends[1]}{how}"
        )
    low, high = scale if scale and grade is None else (None, None)
    values = {"rater": rater, "criterion": _criterion(row), "step": row.get("step"), "rating": rating, "grade": grade}
    is_anonymous = "rater" not in row or "is_anonymous" in row
    subject = {"pair_id": row.word("pair_id")} if of_pair else _response(row)
    batch.add("human_ratings", {**values, **subject, "scale_low": low, "scale_high": high, "anonymous": is_anonymous})


VERDICTS = TableFormat(
    "verdicts",
    {
        **_OF_JUDGE,
        "pair_id": ("id",),
        "order": ("shown_order",),
        "verdict": ("judgement", "judgment", "better_response", "prediction", "winner", "choice"),
        "confidence": (),
    },
    ["pair_id verdict|reply"],
    _load_verdict,
    holds_results=True,
    load_block=_load_verdicts,
)
_OF_RESPONSE = {"response_id": ("candidate_id", "id"), "pair_id": (), "side": ()}
SCORES = TableFormat(
    "scores",
    {**_OF_JUDGE, **_OF_RESPONSE, "step": (), "score": ("reward",)},
    ["response_id|pair_id score"],
    load_score,
    holds_results=True,
)
# Without a score column, only these ids tell a file of scores from one of verdicts.
SCORES_IN_WORDS = replace(
    SCORES,
    columns={**SCORES.columns, "response_id": ("candidate_id",), "score": ("verdict", "grade", "pass", "passed")},
    needs=["response_id score|reply", "pair_id side score|reply"],
)
RATINGS = TableFormat(
    "ratings",
    {
        **_OF_RESPONSE,
        "response_id": ("candidate_id",),
        "rater": _RATER,
        "criterion": _OF_JUDGE["criterion"],
        "rating": ("grade", "score", "vote"),
    },
    ["pair_id|response_id rater rating"],
    load_rating,
    holds_results=True,
)
UNSIGNED_RATINGS = replace(
    RATINGS,
    columns={**RATINGS.columns, "response_id": _OF_RESPONSE["response_id"], "rating": ()},
    needs=["response_id rating"],
)
WIDE_RATINGS = replace(
    RATINGS, columns={**_OF_RESPONSE, "rater": _RATER}, needs=["pair_id|response_id criteria"], load_row=_load_wide
)
