"""A benchmark and its verdicts in MMRB2's formats. Keys that MMRB2 lacks are added, and its scripts ignore them."""

import itertools
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from judgelake.errors import InputError
from judgelake.exports.dataset import PAIRS_WITH_CONTENT, Dataset
from judgelake.material import images
from judgelake.system.hashing import digest


def write(data: Dataset, folder: Path, unlabelled: bool) -> str:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder. Choose a new one, so that nothing old is mixed in.")
    data.con.execute(
        f"create table exported as {PAIRS_WITH_CONTENT} and (pairs.label is not null or $all)",
        {"dataset": data.dataset, "all": unlabelled},
    )
    annotations, pairs = _annotations(data), 0
    for task, rows in itertools.groupby(
        data.rows("from exported where dataset = $dataset order by task, pair_id"), lambda row: row["task"]
    ):
        listed = [_pair(data, folder, row, annotations) for row in rows]
        _dump(folder / f"{_file_name(task)}.json", {"task": task, "pairs": listed})
        pairs += len(listed)
    if not pairs:
        raise InputError(f'"{data.dataset}" has no labelled pairs. Give --unlabelled to export the others.')
    return (
        f"{pairs:,} pairs, the verdicts of {_write_judgements(data, folder)} judges, "
        f"and {_write_scores(data, folder):,} scores"
    )


def _file_name(name: str) -> str:
    """Names that had to be changed get a hash, so that no two share a file."""
    safe = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[:80]
    return safe if safe == name and not name.endswith("_response_only") else f"{safe}-{digest(name)[:6]}"


def _dump(path: Path, document: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=1), encoding="utf-8")


def _parts(data: Dataset, folder: Path, stored: Any, subfolder: str) -> list[list[str]] | None:
    if stored is None:
        return None
    parts = []
    for part in stored:
        value = part["value"]
        if part["sha256"]:
            picture = data.lake.image(part["sha256"])
            suffix = images.media_type(picture).removeprefix("image/").replace("jpeg", "jpg")
            value = f"{subfolder}/{part['sha256'][:32]}.{suffix}"
            (folder / subfolder).mkdir(parents=True, exist_ok=True)
            (folder / value).write_bytes(picture)
        parts.append([part["kind"], value])
    return parts


def _annotations(data: Dataset) -> dict[tuple[str | None, str | None], list[dict[str, Any]]]:
    found = defaultdict(list)
    query = """from fct_human_ratings where dataset = $dataset and criterion = 'overall'
        and (six_point is not null or grade is not null) order by rater"""
    for row in data.rows(query):
        found[row["pair_id"], row["response_id"]].append(row)
    return found


def _pair(data: Dataset, folder: Path, row: dict[str, Any], annotations: Any) -> dict[str, Any]:
    pair = {
        "id": row["pair_id"],
        "prompt_content": _parts(data, folder, row["prompt"], "input_images"),
        "prompt_source": row["source"],
        "prompt_metadata": metadata
        if isinstance(metadata := json.loads(row["metadata"] or "{}"), dict)
        else {"value": metadata},
        **{
            f"response_{side}": {
                "model_name": row[f"generator_{side}"],
                "response_content": _parts(data, folder, row[f"content_{side}"], "images"),
            }
            for side in "ab"
        },
        "chosen": row["label"],
        **{name: row[name] for name in ("prompt_id", "category", "label_origin", "labelled_by", "benchmark")},
    }
    grades = {
        f"response_{side}_ratings": [r["grade"] for r in annotations[None, row[f"response_{side}_id"]]] for side in "ab"
    }
    if ratings := annotations[row["pair_id"], None]:
        pair["human_annotations"] = [
            int(r["six_point"]) if r["six_point"].is_integer() else r["six_point"] for r in ratings
        ]
        pair["raters"] = None if ratings[0]["is_anonymous"] else [rating["rater"] for rating in ratings]
    elif any(grades.values()):
        pair["human_annotations"] = grades
    return pair


def _write_judgements(data: Dataset, folder: Path) -> int:
    query = """
        select judgments.*, calls.reply, calls.cost_usd from fct_judgments as judgments
        semi join exported using (dataset, pair_id) left join lake.calls using (call_id)
        where judgments.dataset = $dataset and is_current and criterion = 'overall'
        order by judgments.judge, pair_id, shown_order, sample"""
    judges = 0
    for judge, rows in itertools.groupby(data.rows(query), lambda row: row["judge"]):
        document: dict[str, Any] = defaultdict(lambda: defaultdict(list))
        for row in rows:
            # A value that was no verdict is written back as it came, since MMRB2's rule counts it as wrong.
            judgement = row["displayed_verdict"] or row["given_verdict"] or ""
            metadata = {name: row[name] for name in ("status", "confidence", "reply", "cost_usd")}
            document[row["pair_id"]][row["shown_order"]].append(
                {"judgement": judgement, "evaluator": judge, "metadata": metadata}
            )
        _dump(folder / f"verdicts.{_file_name(judge)}.json", document)
        judges += 1
    return judges


def _write_scores(data: Dataset, folder: Path) -> int:
    """MMRB2 has no format for scores, so they go in ours: each response's combined score, under one of its pairs."""
    query = """
        with sides as (
            select dataset, pair_id, unnest(['A', 'B']) as side, unnest([response_a_id, response_b_id]) as response_id
            from exported
        )
        select pair_id, side, judge, sample, status, score, price_usd as cost_usd
        from fct_response_scores join sides using (dataset, response_id) where dataset = $dataset and is_current
        qualify row_number() over (partition by response_id, judge, sample order by pair_id, side) = 1 order by all"""
    lines = [json.dumps(row) + "\n" for row in data.rows(query)]
    if lines:
        (folder / "scores.jsonl").write_text("".join(lines), encoding="utf-8")
    return len(lines)
