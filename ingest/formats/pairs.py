"""Our `pairs` format: two responses to a prompt, as A and B or as chosen and rejected."""

from dataclasses import replace
from functools import partial

from judgelake.content import Content
from judgelake.ingest.batch import Batch
from judgelake.ingest.formats import prompted, readings
from judgelake.ingest.formats.prompted import Side
from judgelake.ingest.formats.table import TableFormat
from judgelake.ingest.options import LABEL_ORIGINS
from judgelake.ingest.reading.columns import squeezed
from judgelake.ingest.reading.problems import BadRow
from judgelake.ingest.reading.row import Row
from judgelake.system.hashing import derived_id

_TEXTS = ("response", "answer", "output", "completion", "text", "conversation")
SIDES = [(f"response_{side}", f"image_{side}", f"video_{side}") for side in "ab"]


def _side(letter: str, number: int, place: str) -> dict[str, tuple[str, ...]]:
    def spellings(*stems: str) -> tuple[str, ...]:
        names = (name for s in stems for name in (f"{s}_{letter}", f"{s}_{number}", f"{place}_{s}", f"{s}_{place}"))
        return tuple(names)[1:]

    return {
        f"response_{letter}": spellings(*_TEXTS),
        f"image_{letter}": spellings("image", "images", "img", "jpg"),
        f"video_{letter}": spellings("video"),
        f"model_{letter}": spellings("model", "generator"),
    }


_SHARED = {
    **prompted.COLUMNS,
    "id": ("pair_id",),
    "label_origin": (),
    "labelled_by": ("labeled_by",),
    # A picture that belongs to neither side is the prompt's.
    "loose_image": ("image", "images"),
}
_ONE_HOT = {"A": "a_wins", "B": "b_wins", "tie": "is_tie"}
_AS_CHOSEN = {
    f"{side}{suffix}": tuple(name.format(side) for name in others)
    for side in ("chosen", "rejected")
    for suffix, others in {
        "": ("{}_response", "response_{}", "text_{}"),
        "_image": ("image_{}", "{}_images"),
        "_video": ("video_{}",),
        "_model": ("model_{}",),
    }.items()
}


def _load(row: Row, batch: Batch, sides: list[Side], models: list[str], label: str | None) -> str:
    pair_id, prompt_id = row.word("id"), row.word("prompt_id")
    prompt, responses = prompted.contents(row, batch, sides)
    if any(responses):
        _check_whole(row, batch, sides, responses)
        if prompt is None and prompt_id is None:
            column = (
                "prompt is empty" if "prompt" in row else "there is no prompt column. Name it with --map prompt=NAME"
            )
            raise BadRow(column)
    elif pair_id is None:
        raise BadRow("it has neither responses nor an id")
    else:
        responses = [None, None]
        batch.note("{n} pairs have no responses. They serve imported verdicts, and are never sent to a judge")
    # Pairs without a prompt are not known to share one.
    prompt_id = prompted.add_prompt(row, batch, prompt, prompt_id or (None if prompt else derived_id("pair", pair_id)))
    ids = [
        batch.response(prompt_id, content, row.word(model), derived_id(pair_id, side) if content is None else None)
        for side, content, model in zip("AB", responses, models, strict=True)
    ]
    authors = _authors(row)
    origin = row.choice("label_origin", LABEL_ORIGINS, {"modellabelled": "model", "modellabeled": "model"})
    if label and not authors and (origin or batch.options.label_origin) == "model":
        batch.note("{n} labels come from a model. If it is one of your judges, name it in a labelled_by column")
    states_label = not batch.columns.keys().isdisjoint(("label", "a_wins")) or label is not None
    values = {"labelled_by": authors, "states_label": states_label, **prompted.slices(row, batch)}
    former = partial(_former_id, row, batch, sides, models)
    pair_id = pair_id or batch.id_in_lake("pair", derived_id(prompt_id, *ids), former, (2, 1))
    readings.add_criteria(batch, pair_id=pair_id)
    return batch.pair(pair_id, prompt_id, ids, label, origin or ("model" if authors else None), **values)


def _former_id(row: Row, batch: Batch, sides: list[Side], models: list[str], lake_format: int) -> str:
    prompt_id, response_ids = prompted.former_ids(row, batch, sides, models, lake_format)
    return derived_id(prompt_id, *response_ids)


def _check_whole(row: Row, batch: Batch, sides: list[Side], responses: list[Content | None]) -> None:
    for (text, image, video), response in zip(sides, responses, strict=True):
        if response is None or (not response and (image in row or video in row)):
            names = [name for name in (text, image, video) if name in row] or [text]
            raise BadRow(f"{' and '.join(names)} {'is' if len(names) == 1 else 'are'} empty, but the other side is not")
        if not response:
            batch.note("{n} responses are empty, and will be judged as empty")


def _authors(row: Row) -> list[str] | None:
    value = row.get("labelled_by")
    if isinstance(value, list) or str(value).startswith("["):
        return sorted(map(str, row.structure("labelled_by"))) or None
    return [name] if (name := row.word("labelled_by")) else None


def load_sides(row: Row, batch: Batch) -> str:
    _note_numbered_sides(batch)
    return _load(row, batch, SIDES, ["model_a", "model_b"], None if batch.options.no_labels else _label(row, batch))


def _note_numbered_sides(batch: Batch) -> None:
    a, b = (batch.columns.get(f"response_{side}") or batch.columns.get(f"image_{side}", "") for side in "ab")
    if a[-1:].isdigit() and b[-1:].isdigit():
        batch.note(f'"{a}" is side A, and "{b}" is side B')


def _label(row: Row, batch: Batch) -> str | None:
    if "label" not in row and "a_wins" in row:
        marked = [side for side, column in _ONE_HOT.items() if row.flag(column)]
        if len(marked) > 1:
            raise BadRow(f"it is marked both as {marked[0]} and as {marked[1]}. Keep one winner")
        return next(iter(marked), None)
    try:
        return row.side("label")
    except BadRow:
        word = row.word("label") or ""
        named = [side for side in "AB" if squeezed(word) in _names_of(side.lower(), row, batch)]
        if len(named) != 1 or not any(character.isalpha() for character in word):
            raise
        return named[0]


def _names_of(side: str, row: Row, batch: Batch) -> set[str]:
    """A winner may be given by its generator, or by its column."""
    columns = (batch.columns.get(f"{kind}_{side}") for kind in ("response", "image", "model"))
    return {squeezed(name) for name in (row.word(f"model_{side}"), *columns) if name}


def _load_chosen(row: Row, batch: Batch) -> None:
    sides = [(side, f"{side}_image", f"{side}_video") for side in ("chosen", "rejected")]
    for each in _one_pair_each(row):
        _load(each, batch, sides, ["chosen_model", "rejected_model"], "A")


def _one_pair_each(row: Row) -> list[Row]:
    """Lists under chosen and rejected, of one length, hold several pairs for the prompt."""
    chosen, rejected = row.get("chosen"), row.get("rejected")
    are_lists = all(isinstance(each, list) and each and isinstance(each[0], str) for each in (chosen, rejected))
    if not are_lists or isinstance(row.get("prompt"), list) or len(chosen) != len(rejected):
        return [row]
    return [
        Row({**row.values, "chosen": a, "rejected": b, "id": row.word("id") and f"{row.word('id')}/{n}"}, row.dialect)
        for n, (a, b) in enumerate(zip(chosen, rejected, strict=True))
    ]


BY_SIDE = TableFormat(
    "pairs",
    {
        **_SHARED,
        **_side("a", 1, "left"),
        **_side("b", 2, "right"),
        "label": ("winner", "preference", "preferred", "choice", "chosen", "better"),
        "a_wins": ("winner_model_a", "winner_a"),
        "b_wins": ("winner_model_b", "winner_b"),
        "is_tie": ("winner_tie",),
    },
    ["response_a|image_a|video_a response_b|image_b|video_b"],
    load_sides,
)
BY_CHOICE = TableFormat(
    "pairs",
    {
        **_SHARED,
        **_AS_CHOSEN,
        "chosen": (*_AS_CHOSEN["chosen"], "preferred_output"),
        "rejected": (*_AS_CHOSEN["rejected"], "non_preferred_output"),
    },
    ["chosen|chosen_image|chosen_video rejected|rejected_image|rejected_video"],
    _load_chosen,
)
WITHOUT_CONTENT = replace(BY_SIDE, needs=["id label", "id model_a model_b"])
