"""Noticing that a run is about to pay again for what the lake holds."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from judgelake.judges.config import JudgeConfig
from judgelake.judges.judge import call_key
from judgelake.judges.restoring import can_restore, restored
from judgelake.lake.current import Connection, fetch
from judgelake.lake.store import Lake
from judgelake.runner.cache import ReplyCache
from judgelake.runner.plan import Plan
from judgelake.system.hashing import digest
from judgelake.wording.tables import printable

_WHERE_IT_RUNS = ("base_url", "identity")
_OTHERS = """
    from lake.judges where kind = ? and fingerprint != ? qualify row_number() over (partition by fingerprint) = 1"""


def warnings_for(con: Connection, lake: Lake, plan: Plan) -> Iterator[str]:
    """Warn of judges that differ from this one only in their address or `identity`, which are in the fingerprint."""
    judge = plan.judge
    others = fetch(con, _OTHERS, [judge.config.kind, judge.fingerprint]) if plan.calls() else []
    for row in filter(can_restore, others):
        earlier = restored(row).config
        if _wherever(earlier) == _wherever(judge.config) and (saved := _saved_under(lake, row["fingerprint"], plan)):
            yield printable(
                f'Warning: {judge.name} would pay again for {saved:,} calls that "{row["judge"]}" has already made, '
                f"with the same model and settings under another address or identity. To keep them, {_cure(earlier)}."
            )


def _saved_under(lake: Lake, fingerprint: str, plan: Plan) -> int:
    """How many of the missing requests the lake holds for a judge with that fingerprint."""
    keys = (call_key(fingerprint, digest(one.ask.display), one.sample) for item in plan.missing() for one in item)
    with closing(ReplyCache(lake, fingerprint)) as cache:
        cache.refresh()
        return sum(not entry.has_failed for entry in cache.entries(keys).values())


def _wherever(config: JudgeConfig) -> dict[str, Any]:
    return {name: value for name, value in config.identifying().items() if name not in _WHERE_IT_RUNS}


def _cure(earlier: JudgeConfig) -> str:
    where = earlier.identifying()
    if "identity" in where:
        return f'set identity = "{where["identity"]}"'
    return f'remove any "identity", and set formerly_at = "{where.get("base_url") or getattr(earlier, "url", "")}"'
