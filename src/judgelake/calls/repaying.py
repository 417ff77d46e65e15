"""Noticing that a run is about to pay again for what the lake holds."""

from collections.abc import Iterator
from typing import Any

from judgelake.calls.plan import Plan
from judgelake.judges.config import JudgeConfig
from judgelake.judges.restoring import can_restore, restored
from judgelake.lake.current import Connection, fetch
from judgelake.wording.tables import printable

_WHERE_IT_RUNS = ("base_url", "identity")


def warnings_for(con: Connection, plan: Plan) -> Iterator[str]:
    """About judges that differ from this one only in their address or `identity`, which are in the fingerprint."""
    judge = plan.judge
    if not plan.calls:
        return
    others = (
        "from lake.judges where kind = ? and fingerprint != ? qualify row_number() over (partition by fingerprint) = 1"
    )
    for row in filter(can_restore, fetch(con, others, [judge.config.kind, judge.fingerprint])):
        earlier = restored(row).config
        if _wherever(earlier) == _wherever(judge.config) and (saved := plan.calls_saved_under(row["fingerprint"])):
            yield printable(
                f'Warning: {judge.name} would pay again for {saved:,} calls that "{row["judge"]}" has already made, '
                f"with the same model and settings under another address or identity. To keep them, {_cure(earlier)}."
            )


def _wherever(config: JudgeConfig) -> dict[str, Any]:
    return {name: value for name, value in config.identifying().items() if name not in _WHERE_IT_RUNS}


def _cure(earlier: JudgeConfig) -> str:
    where = earlier.identifying()
    if "identity" in where:
        return f'set identity = "{where["identity"]}"'
    return f'remove any "identity", and set formerly_at = "{where.get("base_url") or getattr(earlier, "url", "")}"'
