"""RewardBench 1 and 2: their datasets, their per-example score files, and their result summaries."""

from collections import defaultdict
from typing import Any

from judgelake.content import Content, from_parts
from judgelake.ingest.batch import Batch, Format
from judgelake.ingest.formats.table import TableFormat, exactly
from judgelake.ingest.options import Options
from judgelake.ingest.reading.problems import BadFile, BadRow, quoted
from judgelake.ingest.reading.row import Row, as_text
from judgelake.ingest.reading.source import Source
from judgelake.material.benchmarks import rewardbench_subsets
from judgelake.replies.reading import OVERALL
from judgelake.system.hashing import derived_id

V1, V2 = "rewardbench", "rewardbench2"


def _row_id(row: Row) -> str:
    """Ids repeat between subsets."""
    return f"{row.required('subset')}/{row.required('id')}"


def _add_pair(
    batch: Batch, pair_id: str, subset: str, prompt: Content | None, sides: list[tuple[Content | None, str | None]]
) -> None:
    section = rewardbench_subsets(V1).get(subset)
    if section is None:
        raise BadRow(f"{quoted(subset)} is not a RewardBench subset. For data of your own, give --format pairs")
    shared: dict[str, Any] = {"is_placeholder": prompt is None}
    prompt_id = batch.prompt(section, prompt, None if prompt else pair_id, source=subset, benchmark=V1, **shared)
    # A response keeps its row's id: published files score the same text differently in different rows.
    ids = [batch.response(prompt_id, text, model, f"{pair_id}/{n}", **shared) for n, (text, model) in enumerate(sides)]
    batch.pair(pair_id, prompt_id, ids, "A", None, source=subset, **shared)


def _load_v1_row(row: Row, batch: Batch) -> None:
    prompt = batch.content.read(row, "prompt")
    sides = [(batch.content.read(row, side), row.word(f"{side}_model")) for side in ("chosen", "rejected")]
    if not prompt or any(text is None for text, _ in sides):
        raise BadRow("prompt, chosen or rejected is empty")
    _add_pair(batch, _row_id(row), row.required("subset"), prompt, sides)
    texts = [content.text for content in (prompt, sides[0][0], sides[1][0]) if content is not None]
    _known_pairs(batch)[row.required("subset")][_row_id(row)] = texts


def _known_pairs(batch: Batch) -> dict[str, dict[str, list[str]]]:
    """The texts of each pair, by subset, from the lake and from this command."""
    if V1 not in batch.memory:
        batch.memory[V1] = defaultdict(dict)
        for subset, pair_id, *contents in batch.lake.execute("""
            select pairs.source, pair_id, prompts.content, a.content, b.content from before.pairs as pairs
            join before.prompts as prompts using (prompt_id)
            join before.responses as a on a.response_id = response_a_id
            join before.responses as b on b.response_id = response_b_id""").fetchall():
            batch.memory[V1][subset][pair_id] = [from_parts(content).text for content in contents if content]
    known: dict[str, dict[str, list[str]]] = batch.memory[V1]
    return known


def _id_by_text(row: Row, batch: Batch, taken: set[str]) -> str:
    """DPO result files have no ids, and wrap each text in the model's chat template."""
    subset, known = row.required("subset"), _known_pairs(batch)
    shown = [str(row.get(name) or "") for name in ("prompt", "text_chosen", "text_rejected")]
    own_id = f"{subset}/{derived_id(shown)}"
    matches = [
        (sum(map(len, texts)), pair_id)
        for pair_id, texts in known[subset].items()
        if len(texts) == 3 and pair_id not in taken and all(t.strip() in s for t, s in zip(texts, shown, strict=True))
    ]
    if not matches and known[subset] and own_id not in known[subset]:
        raise BadRow(
            "it has no id, and its text matches no pair. Ingest the RewardBench dataset first, or use another --dataset"
        )
    pair_id = max(matches)[1] if matches else own_id
    taken.add(pair_id)
    return pair_id


def _add_pool(batch: Batch, row: Row, prompt: Content | None, texts: list[Content | None], correct: int) -> list[str]:
    subset, prompt_id = row.required("subset"), _row_id(row)
    if not 0 < correct < len(texts):
        raise BadRow("it needs at least one chosen and one rejected response")
    models = row.structure("models")
    models = models if isinstance(models, list) and len(models) == len(texts) else [None] * len(texts)
    shared: dict[str, Any] = {"is_placeholder": prompt is None}
    batch.prompt(
        subset, prompt, prompt_id, source=subset, benchmark=V2, metadata=row.get("additional_metadata"), **shared
    )
    return [
        batch.response(
            prompt_id,
            text,
            as_text(model, "models"),
            f"{prompt_id}/{n}",
            role="candidate",
            correct=n < correct,
            **shared,
        )
        for n, (text, model) in enumerate(zip(texts, models, strict=True))
    ]


def _load_v2_row(row: Row, batch: Batch) -> None:
    chosen, rejected = row.structure("chosen"), row.structure("rejected")
    prompt = batch.content.read(row, "prompt")
    if not (prompt and isinstance(chosen, list) and isinstance(rejected, list)):
        raise BadRow("it needs a prompt, and lists of chosen and rejected responses")
    _add_pool(batch, row, prompt, [batch.content.parts(text, "a response") for text in chosen + rejected], len(chosen))


def _add_score(batch: Batch, judge: str | None, response_id: str, value: Any, unreadable: float | None = None) -> None:
    while isinstance(value, list) and len(value) == 1:
        [value] = value
    score = batch.row({"score": value}).number("score")
    usable = score is not None and score != unreadable
    reading = {"score": score if usable else None, "status": "ok" if usable else "unparseable", "origin": "given"}
    slot = {"response_id": response_id, "judge": batch.judge(judge, "pointwise"), "criterion": OVERALL, "sample": 0}
    batch.add("scores", {**slot, **reading})


def _load_v1_result(row: Row, batch: Batch, judge: str | None, taken: set[str]) -> None:
    pair_id = _row_id(row) if "id" in row else _id_by_text(row, batch, taken)
    _add_pair(batch, pair_id, row.required("subset"), None, [(None, None), (None, None)])
    if "scores_chosen" in row:
        for number, name in enumerate(("scores_chosen", "scores_rejected")):
            _add_score(batch, judge, f"{pair_id}/{number}", row.get(name))
        return
    # The file says whether the judge was right, not in which order it saw the pair.
    verdict = {1.0: "A", 0.0: "B"}.get(-1 if (result := row.number("results")) is None else result)
    slot = {"pair_id": pair_id, "judge": batch.judge(judge, "pairwise"), "shown_order": "forward", "sample": 0}
    reading = {"verdict": verdict, "given_verdict": verdict, "status": "ok" if verdict else "unparseable"}
    batch.add("judgments", {**slot, **reading, "criterion": OVERALL, "origin": "given"})


def _load_v2_result(row: Row, batch: Batch, judge: str | None) -> None:
    scores, correct = row.get("scores"), row.integer("num_correct") or 0
    is_generative = "texts_rejected" in row
    if isinstance(scores, list) and scores:
        for response_id, score in zip(_add_pool(batch, row, None, [None] * len(scores), correct), scores, strict=True):
            _add_score(batch, judge, response_id, score, unreadable=-1 if is_generative else None)
        return
    rejected, credit = row.get("texts_rejected"), row.number("results")
    if credit is None or not 0 <= credit <= 1:
        raise BadRow("it has neither scores nor a result from 0 to 1")
    _add_pool(batch, row, None, [None] * (correct + (len(rejected) if isinstance(rejected, list) else 3)), correct)
    slot = {"prompt_id": _row_id(row), "judge": batch.judge(judge, "listwise"), "sample": 0}
    batch.add("choices", {**slot, "given_credit": credit, "status": "ok", "origin": "given"})


def _load_results(source: Source, batch: Batch) -> None:
    document = source.document or {}
    arrays = {name: values for name, values in document.items() if isinstance(values, list)}
    for name, values in arrays.items():
        if len(values) != len(arrays["subset"]):
            raise BadFile(f"{name} has {len(values)} entries and subset has {len(arrays['subset'])}")
    judge, taken = _model(document), set[str]()
    rows = (batch.row(dict(zip(arrays, values, strict=True))) for values in zip(*arrays.values(), strict=True))
    if "num_correct" in arrays:
        batch.each(enumerate(rows, 1), lambda row: _load_v2_result(row, batch, judge))
    else:
        batch.each(enumerate(rows, 1), lambda row: _load_v1_result(row, batch, judge, taken))


def _model(document: dict[str, Any]) -> str | None:
    model = document.get("model")
    return "+".join(map(str, model)) if isinstance(model, list) else model and str(model)


def _results_of(benchmark: str) -> Format:
    def detect(source: Source, options: Options) -> bool:
        document = source.document or {}
        has_results = not document.keys().isdisjoint(("results", "scores", "scores_chosen"))
        return (
            isinstance(document.get("subset"), list)
            and has_results
            and ("num_correct" in document) == (benchmark == V2)
        )

    return Format(f"{benchmark}-results", detect, _load_results, benchmark, holds_results=True)


def _summary_of(benchmark: str) -> Format:
    def subsets(source: Source) -> list[str]:
        return [name for name in source.document or {} if name in rewardbench_subsets(benchmark)]

    def load(source: Source, batch: Batch) -> None:
        row = batch.row(source.document)

        def add(subset: str) -> None:
            value = row.number(subset)
            if value is not None:
                if not -0.011 <= value <= 1.011:
                    raise BadRow(f"{subset} is {value:g}. Give scores as fractions from 0 to 1")
                judge = batch.judge(_model(row.values), "pointwise")
                batch.add("reported_scores", {"judge": judge, "subset": subset, "benchmark": benchmark, "value": value})

        batch.each(enumerate(subsets(source), 1), add)

    def detect(source: Source, options: Options) -> bool:
        return "model" in (source.document or {}) and bool(subsets(source))

    return Format(f"{benchmark}-results", detect, load, benchmark, holds_results=True)


def _is_v1(source: Source, options: Options) -> bool:
    first = (
        next((row for _, row in source.records() if isinstance(row, dict)), {})
        if _V1_ROWS.detect(source, options)
        else {}
    )
    return str(first.get("subset")) in rewardbench_subsets(V1)


_V1_ROWS = TableFormat(
    V1,
    exactly("id", "subset", "prompt", "chosen", "rejected", "chosen_model", "rejected_model"),
    ["id subset prompt chosen rejected"],
    _load_v1_row,
    V1,
).as_format()
_V2_ROWS = TableFormat(
    V2,
    exactly("id", "subset", "prompt", "chosen", "rejected", "num_correct", "models", "additional_metadata"),
    ["id subset prompt chosen rejected num_correct"],
    _load_v2_row,
    V2,
).as_format()
FORMATS = [
    *(make(benchmark) for make in (_results_of, _summary_of) for benchmark in (V2, V1)),
    _V2_ROWS,
    Format(V1, _is_v1, _V1_ROWS.load, V1),
]
