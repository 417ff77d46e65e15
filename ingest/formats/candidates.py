"""Our `candidates` format, with several responses to each prompt, and `prompts`, with none yet."""

from judgelake.content import Content, identity
from judgelake.ingest.batch import Batch
from judgelake.ingest.formats import prompted, readings
from judgelake.ingest.formats.table import TableFormat
from judgelake.ingest.reading.problems import BadRow
from judgelake.ingest.reading.row import Row
from judgelake.material.solutions import is_correct
from judgelake.replies.reading import OVERALL
from judgelake.system.hashing import derived_id
from judgelake.wording.figures import listed

SIDE = ("response", "image", "video")


def load_candidate(row: Row, batch: Batch, step: int | None = None) -> str:
    """`step` is that of the training run in which it was written."""
    response_id = row.word("id")
    prompt, [response] = prompted.contents(row, batch, [SIDE])
    if prompt is None and row.word("prompt_id") is None:
        raise BadRow("it has neither a prompt nor a prompt_id")
    if not response and ("image" in row or "video" in row):
        raise BadRow("it has neither a response nor an image")
    if response_id is None and ("id" in row or response is None):
        raise BadRow("id is empty")
    if response and response.images and response.text and "prompt_image" not in row:
        batch.note(
            f'in {{n}} rows "{batch.columns.get("image", "image")}" was read as part of the response, beside its text. '
            f"If it is the question's picture, give --map prompt_image={batch.columns.get('image', 'image')}"
        )
    correct = row.flag("correct")
    if correct is None and response is not None and batch.options.match_answers:
        correct = is_correct(response.text, row.required("reference"), prompt.text if prompt else "")
    elif correct is None and row.get("reference") and row.get("quality") is None:
        batch.note("{n} candidates have a reference but are not marked. --match-answers marks them by final answer")
    prompt_id = prompted.add_prompt(row, batch, prompt, row.word("prompt_id"))
    known = {"correct": correct, "quality": row.number("quality"), "metadata": prompted.metadata_of(row, batch)}
    if step is not None:
        known["metadata"] = {"recorded_step": step}
    response_id = response_id or batch.id_in_lake(
        "response",
        derived_id(prompt_id, row.word("model"), identity(response or Content())),
        lambda lake_format: prompted.former_ids(row, batch, [SIDE], ["model"], lake_format)[1][0],
        (2,),
    )
    if step is None:
        response_id = _apart_from_repeats(row, batch, response_id)
    response_id = batch.response(prompt_id, response, row.word("model"), response_id, role="candidate", **known)
    _add_label(row, batch, response_id)
    checklist = prompted.checklist_of(row)
    readings.add_ratings(
        batch, {OVERALL: row.get("rating")} if "rating" in row else {}, checklist, response_id=response_id
    )
    readings.add_criteria(batch, checklist, response_id=response_id)
    readings.add_scores(batch, batch.options.scores, response_id, checklist)
    return response_id


def _apart_from_repeats(row: Row, batch: Batch, response_id: str) -> str:
    """Rows that differ anywhere are different responses, unless an id or a column of raters says that they are one."""
    differing = batch.telling_apart(f"response {response_id}")
    is_by_rater = readings.rater_column(batch) is not None and (batch.options.criteria or "rating" in row)
    if differing is None or is_by_rater:
        return response_id
    if not differing:
        batch.note("{n} rows repeat earlier responses exactly, and count once")
        return response_id
    if "id" in row:
        batch.note(
            f"{{n}} rows repeat a response's id, differ only in {listed(differing)}, and count once. If they are "
            "raters' rows, name the columns with --map rater=COLUMN and --criteria COLUMN"
        )
        return response_id
    columns = batch.memory.setdefault("telling apart", {})
    columns |= dict.fromkeys(differing)
    batch.memory["kept apart"] = batch.memory.get("kept apart", 0) + 1
    return derived_id(response_id, batch.unread_values())


def _add_label(row: Row, batch: Batch, response_id: str) -> None:
    """A pass or fail beside the response counts as one rating of it."""
    word = row.word("label")
    passes = float(word) if word in ("0", "1") else row.passes("label")
    if passes is not None:
        rating = {"rating": passes, "scale_low": 0, "scale_high": 1, "anonymous": True}
        batch.add(
            "human_ratings", {"response_id": response_id, "rater": readings.UNSIGNED, "criterion": OVERALL, **rating}
        )
    elif word:
        batch.note(
            "{n} labels of candidates are neither pass nor fail, and were not read. "
            "Name a column of ratings with --map rating=COLUMN"
        )


def _load_prompt(row: Row, batch: Batch) -> None:
    prompt, _ = prompted.contents(row, batch, [])
    if prompt is None:
        raise BadRow("prompt is empty")
    prompted.add_prompt(row, batch, prompt, row.word("prompt_id"))


CANDIDATES = TableFormat(
    "candidates",
    {
        **prompted.COLUMNS,
        "id": ("response_id", "candidate_id"),
        "response": ("answer", "output", "completion", "solution", "generation"),
        "image": ("images", "response_image"),
        "video": (),
        "model": ("generator", "model_name"),
        "correct": ("is_correct",),
        "quality": (),
        "label": ("human_label", "human"),
        "rating": ("ratings", "human_rating", "human_ratings", "human_score", "human_scores"),
    },
    [
        "prompt|prompt_id|prompt_image|input|messages response|image|video",
        "id prompt|prompt_id correct|quality|model|rating|criteria",
    ],
    load_candidate,
)
# Any file with a prompt column would pass for this, so it is read only on --format prompts.
PROMPTS = TableFormat(
    "prompts",
    {
        **prompted.COLUMNS,
        "prompt_id": ("id", "problem_id"),
        "prompt_image": (*prompted.COLUMNS["prompt_image"], "image"),
        "reference": (*prompted.COLUMNS["reference"], "answer"),
    },
    ["prompt"],
    _load_prompt,
)
