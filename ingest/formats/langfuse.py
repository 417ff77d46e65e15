"""Langfuse's export of scores. Those whose source is ANNOTATION are people's, and the rest are judges'."""

from judgelake.ingest.batch import Batch, Format
from judgelake.ingest.formats import readings
from judgelake.ingest.formats.table import TableFormat
from judgelake.ingest.options import Options
from judgelake.ingest.reading.row import Row
from judgelake.ingest.reading.source import Source

_SOURCES = ("annotation", "api", "eval")
_COLUMNS = {
    "response_id": ("trace_id",),
    "name": (),
    "value": (),
    "string_value": (),
    "source": (),
    "rater": ("author_user_id",),
    "reply": ("comment",),
}


def _load(row: Row, batch: Batch) -> None:
    about, name = {"response_id": row.required("response_id")}, row.required("name")
    is_a_word = row.get("value") is None or row.passes("string_value") is not None
    value = row.get("string_value" if is_a_word else "value")
    if row.choice("source", _SOURCES) == "annotation":
        rater = row.word("rater")
        signed = {"rater": rater} if rater else {}
        readings.load_rating(batch.row({**about, **signed, "criterion": name, "rating": value}), batch)
    else:
        readings.load_score(batch.row({**about, "judge": name, "score": value, "reply": row.get("reply")}), batch)


_TABLE = TableFormat("langfuse", _COLUMNS, ["response_id name value|string_value source"], _load)


def _detect(source: Source, options: Options) -> bool:
    if _TABLE.missing(source.columns, options):
        return False
    sources = [value for row in source.first_rows() for name, value in row.items() if name.lower() == "source"]
    return all(str(each).lower() in _SOURCES for each in sources)


FORMAT = Format(_TABLE.name, _detect, _TABLE.as_format().load, holds_results=True)
