"""A stronger judge labels a draw. Its labels are saved as a model's, and it gets no reading of its own from them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from judgelake.curation.sampling import Drawn
from judgelake.errors import InputError
from judgelake.judges import scoring
from judgelake.judges.judge import Judge
from judgelake.lake import locks
from judgelake.lake.current import append_query, snapshot
from judgelake.lake.schema import HUMAN_RATINGS, IMPORTED, PAIRS
from judgelake.lake.store import Lake
from judgelake.replies.reading import OVERALL
from judgelake.runner import judging
from judgelake.runner.judgment import Judgment
from judgelake.runner.labelled import unrecorded
from judgelake.runner.progress import JudgesFailed
from judgelake.runner.runner import RunOptions, open_runner
from judgelake.runner.selection import Selection
from judgelake.runner.stored_items import selected
from judgelake.wording.notes import warn
from judgelake.workspace import Workspace

_MODES = {"pairs": "pairwise", "responses": "pointwise"}
_TURNED = {"A": "B", "B": "A"}
_LABELLED = """
    select pairs.* replace (given.label as label, 'model' as label_origin, [$judge] as labelled_by)
    from lake.pairs as pairs join (select unnest($ids) as pair_id, unnest($labels) as label) as given using (pair_id)
    where dataset = $dataset and pairs.label is null"""


def check(judge: Judge, subject: str) -> None:
    if judge.version == IMPORTED:
        raise InputError(f'"{judge.name}" was imported, and so cannot label anything new.')
    if judge.rubric.mode != _MODES[subject]:
        raise InputError(f'to label {subject}, "{judge.name}" must be {_MODES[subject]}. Give --of, or another judge.')


def label(workspace: Workspace, drawn: Drawn, judge: Judge, criteria: Sequence[str], options: RunOptions) -> Drawn:
    """`criteria` are those that the dataset has so far."""
    mode, lake = judge.rubric.mode, workspace.lake
    with open_runner(workspace, [judge], "sample", options) as runner:
        with selected(lake, Selection([drawn.dataset])) as stored:
            numbers = stored.numbers(mode)
            ids = [each for each in drawn.to_label if each in numbers]
            items = [stored.item(mode, numbers[each], range(judge.config.samples)) for each in ids]
        [judgments] = judging.judge_items(runner, [(judge, unrecorded(items))])
    said = dict(zip(ids, judgments, strict=True))
    with locks.hold_changes(lake):
        if mode == "pairwise":
            labelled = _save_verdicts(lake, drawn.dataset, judge, said)
        else:
            labelled = _save_ratings(lake, drawn.dataset, judge, said, criteria)
    if (failed := JudgesFailed(runner.tallies)).tallies:
        warn(f"{judge.name} labelled {len(labelled):,} of {len(drawn.to_label):,}. Run the same command to go on.")
        raise failed
    rest = tuple(each for each in drawn.to_label if each not in labelled)
    return replace(drawn, to_label=rest, labelled_by=judge.name, model_labels=len(labelled))


def _save_verdicts(lake: Lake, dataset: str, judge: Judge, said: dict[str, list[Judgment]]) -> set[str]:
    labels = {pair_id: verdict for pair_id, judgments in said.items() if (verdict := _verdict(judgments))}
    if labels:
        run = lake.next_run()
        values = {"judge": judge.name, "ids": list(labels), "labels": list(labels.values()), "dataset": dataset}
        with snapshot(lake) as con:
            con.execute(f"create table labelled as {_LABELLED}", values)
            append_query(con, lake, PAIRS, run, "from labelled")
        lake.mark(run, "sample", {"datasets": [dataset]})
    return set(labels)


def _verdict(judgments: Sequence[Judgment]) -> str | None:
    """The side with more votes over both orders. It takes a usable reply in each."""
    usable = [each for each in judgments if each.value is not None]
    if len({each.order for each in usable}) < 2:
        return None
    votes = Counter(_TURNED.get(each.value) if each.order == "reverse" else each.value for each in usable)
    return "tie" if votes["A"] == votes["B"] else max("AB", key=votes.__getitem__)


def _save_ratings(
    lake: Lake, dataset: str, judge: Judge, said: dict[str, list[Judgment]], criteria: Sequence[str]
) -> set[str]:
    about = {"dataset": dataset, "rater": judge.name, "anonymous": False, "label_origin": "model"}
    rows = [
        {**about, "response_id": response_id, **rating}
        for response_id, judgments in said.items()
        for rating in _ratings(judge, judgments, criteria)
    ]
    if rows:
        run = lake.next_run()
        lake.append(HUMAN_RATINGS, run, rows)
        lake.mark(run, "sample", {"datasets": [dataset]})
    return {row["response_id"] for row in rows}


def _ratings(judge: Judge, judgments: Sequence[Judgment], criteria: Sequence[str]) -> Iterator[dict[str, Any]]:
    """The mean over its samples. A judge with one score labels the dataset's criterion, if that has only one."""
    scores = defaultdict(list)
    for judgment in judgments:
        for criterion, score in scoring.by_criterion(judgment.readings).items():
            if score is not None:
                scores[criterion].append(score)
    for criterion, own in scores.items():
        low, high = judge.scales.get(criterion, (None, None))
        name = criteria[0] if criterion == OVERALL and len(criteria) == 1 else criterion
        yield {"criterion": name, "rating": fmean(own), "scale_low": low, "scale_high": high}
