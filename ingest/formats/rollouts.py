"""The logs of verl, verl-omni, TRL and ms-swift, as a recorded run. Equal completions are separate samples."""

import itertools
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from tqdm import tqdm

from judgelake.ingest.batch import Batch, Format
from judgelake.ingest.formats import candidates, readings
from judgelake.ingest.formats.table import TableFormat
from judgelake.ingest.options import Options
from judgelake.ingest.reading.columns import resolve, squeezed, without
from judgelake.ingest.reading.grids import Record
from judgelake.ingest.reading.problems import BadRow
from judgelake.ingest.reading.row import Dialect, Row
from judgelake.ingest.reading.source import Source
from judgelake.material.windows import window_among
from judgelake.system.hashing import derived_id
from judgelake.wording.figures import listed

# Under this name, the batch remembers all the files of the log.
LOGS = "logs"
_PICTURES = (".png", ".jpg", ".jpeg", ".webp")
_MARKS_OF_A_LOG = {"advantage", "advantages", "score", "reward"}
# Numbers that trainers log beside the rewards.
_NO_REWARDS = {
    *("advantage", "advantages", "entropy", "epoch", "index", "seed", "uid", "kl", "length", "tokens", "numturns"),
    *("completionlength", "promptlength", "responselength", "solution", "answer", "label", "target", "requestid"),
}
_COLUMNS = {
    **{name: others for name, others in candidates.CANDIDATES.columns.items() if name not in ("id", "model")},
    "step": ("global_step",),
    "response": ("output", "completion"),
    "reference": (*candidates.CANDIDATES.columns["reference"], "gts", "solution"),
}
TABLE = TableFormat("rollouts", _COLUMNS, ["step prompt|input|prompt_id response|image"], candidates.load_candidate)


@dataclass
class _Run:
    first: int
    last: int
    progress: "tqdm[Any]"
    copies: Counter[str] = field(default_factory=Counter)


def _detect(source: Source, options: Options) -> bool:
    names = set(map(squeezed, source.columns))
    has_rewards = bool(names & _MARKS_OF_A_LOG or options.scores) and names.isdisjoint(("model", "generator"))
    return not TABLE.missing(source.columns, options) and (has_rewards or options.format == TABLE.name)


def _records(source: Source, step_column: str) -> Iterator[Record]:
    """ms-swift puts a whole step on one line, as lists. A last line that is still being written is left out."""
    for (number, record), following in itertools.pairwise(itertools.chain(source.records(), [(0, {})])):
        if isinstance(record, BadRow) and not following[0] and number > 1:
            torn = (
                f"its last line, row {number}, is cut off or damaged, and was left out. Ingest again once it is whole"
            )
            source.notes[:] = dict.fromkeys([*source.notes, torn])
        elif isinstance(record, dict) and isinstance(record.get(step_column), list):
            steps = record[step_column]
            if uneven := [name for name, each in record.items() if isinstance(each, list) and len(each) != len(steps)]:
                yield number, BadRow(f"its lists are not all of one length: {listed(uneven)}")
                continue
            for place in range(len(steps)):
                yield number, {name: each[place] if isinstance(each, list) else each for name, each in record.items()}
        else:
            yield number, record


def _step_column(source: Source, options: Options) -> str:
    return resolve(source.columns, {"step": _COLUMNS["step"]}, options.map)["step"]


def _surveyed(batch: Batch) -> _Run:
    """Windows are tenths of the whole run, so every file is looked through before any is loaded."""
    steps = Counter[int]()
    for source in batch.memory[LOGS]:
        column = _step_column(source, batch.options)
        for _, record in _records(source, column):
            with suppress(BadRow):
                if isinstance(record, dict) and (step := Row(record, Dialect()).integer(column)) is not None:
                    steps[step] += 1
    ordered = sorted(steps) or [0]
    strides = Counter(later - earlier for earlier, later in itertools.pairwise(ordered))
    usual = min(strides, key=lambda stride: (-strides[stride], stride), default=1)
    if gaps := [f"{a} and {b}" for a, b in itertools.pairwise(ordered) if b - a >= 2 * usual]:
        others = f", and in {len(gaps) - 5} more places" if len(gaps) > 5 else ""
        batch.note(f"the log has nothing between the steps {'; '.join(gaps[:5])}{others}")
    progress = tqdm(total=steps.total(), unit="rollout", desc="Reading the log", delay=1, leave=False)
    return _Run(ordered[0], ordered[-1], progress)


def _reward_columns(source: Source, batch: Batch) -> list[str]:
    """verl logs its reward as `score`, beside whatever else that gave. The others have a column for each reward."""
    if batch.options.scores:
        return list(batch.options.scores)
    rest = without(source.columns, batch.options.criteria)
    rest = without(rest, resolve(rest, _COLUMNS, batch.options.map).values())
    if "score" in rest and not {"advantage", "advantages"} & set(rest):
        return ["score"]
    rows = source.first_rows(200)
    return [name for name in rest if squeezed(name) not in _NO_REWARDS and _holds_numbers(rows, name)]


def _holds_numbers(rows: list[dict[str, Any]], name: str) -> bool:
    """A few cells that are no numbers, such as an infinite reward, are bad rows of a column that still counts."""
    numbers = others = 0
    for row in rows:
        try:
            numbers += Row(row, Dialect()).number(name) is not None
        except BadRow:
            others += 1
    return numbers > others


def _judge_name(column: str, batch: Batch) -> str:
    name = "reward" if column == "score" and not batch.options.scores else column
    return f"{name}-logged" if name in batch.own_judges else name


def _load(source: Source, batch: Batch) -> None:
    batch.is_log = True
    run: _Run = batch.memory.get("run") or batch.memory.setdefault("run", _surveyed(batch))
    column = _step_column(source, batch.options)
    flat = replace(source, records=lambda: _records(source, column), blocks=None)
    rewards = _reward_columns(flat, batch)
    names = {name: _judge_name(name, batch) for name in rewards}
    _say_what_was_read(flat, batch, names)

    def load(row: Row) -> None:
        run.progress.update()
        if (step := row.integer("step")) is None:
            raise BadRow("step is empty")
        response_id = candidates.load_candidate(_as_candidate(row, step, run), batch, step)
        if not batch.options.scores:
            readings.add_scores(batch, rewards, response_id, names=names)

    batch.each_row(flat, _COLUMNS, load, quiet=True)
    if source is batch.memory[LOGS][-1]:
        run.progress.close()


def _say_what_was_read(source: Source, batch: Batch, names: dict[str, str]) -> None:
    rewards = [column if column == name else f'{column} (as the judge "{name}")' for column, name in names.items()]
    known = resolve(without(source.columns, batch.options.named_columns), _COLUMNS, batch.options.map).values()
    unread = without(source.columns, [*known, *names, *batch.options.criteria])
    batch.note(
        f"this is a trainer's log. Read as rewards: {listed(rewards, 20) or 'no column'}. "
        f"Not read: {listed(unread, 20) or 'nothing'}. --scores COLUMN names the rewards"
    )


def _as_candidate(row: Row, step: int, run: _Run) -> Row:
    values = dict(row.values)
    output, reference = values.get("response"), values.get("reference")
    if isinstance(output, str) and output.lower().endswith(_PICTURES) and not set(output) & {" ", "\n"}:
        values["image"] = values.pop("response")
    if isinstance(reference, list | dict):
        values["reference"] = json.dumps(reference, ensure_ascii=False)
    asked = repr([values.get(name) for name in ("task", "prompt", "input", "prompt_id", "prompt_image", "reference")])
    if reference is not None and "prompt_id" not in values:
        # verl logs no picture, so two questions may differ only in their answers.
        values["prompt_id"] = derived_id(asked)
    sample = derived_id(step, asked, repr(output), repr(values.get("image")))
    run.copies[sample] += 1
    values |= {"id": derived_id(sample, run.copies[sample]), "model": window_among(step, run.first, run.last)}
    return Row(values, row.dialect)


FORMAT = Format(TABLE.name, _detect, _load)
