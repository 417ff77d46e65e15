"""Ratings that come without a scale: which one they are on, and the rows that stray from it."""

import numpy as np

from judgelake.ingest.batch import Batch
from judgelake.lake.current import Connection
from judgelake.stats.scales import Scale, scale_of

_LACKS_SCALE = "response_id is not null and rating is not null and scale_low is null"
# A criterion's scale is found from its new ratings, together with the earlier ones that they do not replace.
_COUNTS = f"""
    with new as (select response_id, rater, criterion, rating from incoming.human_ratings where {_LACKS_SCALE}),
    kept as (
        select response_id, rater, criterion, rating from before.human_ratings
        anti join incoming.human_ratings as replacing using (response_id, rater, criterion)
        where {_LACKS_SCALE} and criterion in (select criterion from new)
    )
    select criterion, list(rating), list(times)
    from (select criterion, rating, count(*) as times from (from new union all from kept) group by all)
    group by all order by criterion"""
_REJECT = f"""
    insert into problems select _file, _row, format($reason, rating, criterion) from incoming.human_ratings
    where {_LACKS_SCALE} and criterion = $criterion and rating not between $low and $high"""


def reject_strays(con: Connection, batch: Batch) -> None:
    for criterion, values, counts in con.execute(_COUNTS).fetchall():
        scale = scale_of(np.array(values), np.array(counts))
        reason = (
            f'the rating {{:g}} on "{{}}" is outside {scale.low:g}-{scale.high:g}, where the others lie. Correct it, '
            "or delete the row if it holds totals. If it is right, state the scale with --scale LOW-HIGH"
        )
        con.execute(_REJECT, {"reason": reason, "criterion": criterion, "low": scale.low, "high": scale.high})
        _note_scale(batch, criterion, scale)


def _note_scale(batch: Batch, criterion: str, scale: Scale) -> None:
    ends = f"{scale.low:g}-{scale.high:g}"
    if not scale.is_usual:
        batch.note(
            f'the scale of "{criterion}" is unclear, so it was taken to be {ends}, the range that was seen. '
            "A gate cannot pass on it until you state it with --scale LOW-HIGH"
        )
    elif scale.high != 1:
        batch.note(f'the ratings on "{criterion}" were read on the scale {ends}; --scale states another')
