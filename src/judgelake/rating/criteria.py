"""The criteria on which people are asked to rate a dataset's single responses."""

import json
from collections.abc import Iterator
from typing import Any

from judgelake.lake.current import fetch, snapshot
from judgelake.rating.choices import Question
from judgelake.replies.reading import OVERALL
from judgelake.workspace import Workspace

_GRADED = """
    select distinct criterion, judges.settings, judges.criteria from lake.scores
    semi join (from lake.dataset_judges where versions_ago = 0) using (dataset, judge, judge_version)
    join lake.judges as judges using (judge, judge_version) where dataset = ? order by all"""
_RATED = """
    select criterion, mode(scale_low) as low, mode(scale_high) as high from lake.human_ratings
    where dataset = ? and response_id is not null and rating is not null group by all order by all"""
_MOST_WORDS = 600


def questions_for(workspace: Workspace, dataset: str, wanted: str | None) -> list[Question]:
    """The one that is wanted, by its name or in words. Otherwise all that the dataset's labels or judges have."""
    with snapshot(workspace.lake) as con:
        graded = [
            _described(row["criterion"], json.loads(row["settings"]), json.loads(row["criteria"]))
            for row in fetch(con, _GRADED, [dataset])
        ]
        rated = {row["criterion"].lower(): row for row in fetch(con, _RATED, [dataset])}
    known: dict[str, list[dict[str, Any]]] = {}
    for each in _as_measured(graded or _in_settings(workspace), [row["criterion"] for row in rated.values()]):
        known.setdefault(each["criterion"], []).append(each)
    for folded, row in rated.items():
        if folded not in map(str.lower, known):
            known[row["criterion"]] = []
    if wanted:
        named = [name for name in known if name.lower() == wanted.strip().lower()]
        known = {named[0]: known.get(named[0], [])} if named else {wanted.strip(): []}
    return [_question(name, described, rated.get(name.lower())) for name, described in known.items()] or [Question()]


def _as_measured(described: list[dict[str, Any]], labelled: list[str]) -> Iterator[dict[str, Any]]:
    """A judge with one score is measured on the labels' criteria. Two that were asked different things need two."""
    texts = {each["text"].strip() for each in described if each["criterion"] == OVERALL} - {""}
    for each in described:
        text = each["text"].strip()
        if each["criterion"] != OVERALL or OVERALL in labelled:
            yield each
        elif text in labelled or (text and len(texts) > 1):
            yield {**each, "criterion": text}
        elif len(labelled) == 1:
            yield {**each, "criterion": labelled[0]}
        elif not labelled:
            yield each


def _in_settings(workspace: Workspace) -> list[dict[str, Any]]:
    found = []
    for config in workspace.settings.judges.values():
        settings = config.model_dump()
        if settings.get("criterion"):
            found.append(_described(OVERALL, settings, []))
        for name, question in settings.get("criteria", {}).items() if config.mode == "pointwise" else ():
            scale = dict(zip(("low", "high"), question["scale"] or (), strict=False))
            found.append(_described(name, {"rubric": settings}, [{"criterion": name, **scale}]))
    return found


def _described(name: str, settings: dict[str, Any], declared: list[dict[str, Any]]) -> dict[str, Any]:
    """A rubric's own words are shown where they are short, and are no template."""
    text = settings.get("rubric", {}).get("criteria", {}).get(name, {}).get("text") or ""
    text = settings.get("criterion") or (text if len(text) <= _MOST_WORDS and "{{" not in text else "")
    return {**next((each for each in declared if each["criterion"] == name), {}), "criterion": name, "text": text}


def _question(name: str, described: list[dict[str, Any]], rated: dict[str, Any] | None) -> Question:
    """On the scale of the labels so far, or else the judges'. Without labels, an overall mark is pass or fail."""
    texts = {each["text"] for each in described} - {""}
    of_judges = [] if name == OVERALL else described
    scaled_like = [rated] if rated else of_judges
    scales = {(each.get("low"), each.get("high")) for each in scaled_like}
    low, high = scales.pop() if len(scales) == 1 else (None, None)
    is_keyed = (
        low is not None and high is not None and low % 1 == high % 1 == 0 and 0 <= low < high - 1 < min(low + 9, 10)
    )
    text = texts.pop() if len(texts) == 1 else ""
    return Question(criterion=name, text=text, scale=(int(low), int(high)) if is_keyed else None)  # type: ignore[arg-type]
