"""The batches that providers are still working on, or that have not been collected."""

from judgelake.errors import InputError, suggest
from judgelake.lake import locks
from judgelake.lake.current import fetch, snapshot
from judgelake.lake.schema import BATCHES
from judgelake.lake.store import Lake

OPEN = "from lake.batches where state != 'closed'"
OPEN_KEYS = f"select unnest(call_keys) as call_key, fingerprint {OPEN}"


def give_up(lake: Lake, name: str) -> int:
    """Its requests count as missing again. Returns how many it had."""
    with snapshot(lake, tables=[BATCHES]) as con:
        known = {row["batch_id"] or row["token"]: row for row in fetch(con, OPEN)}
    if name not in known:
        raise InputError(f'no batch "{name}" is open. {suggest(name, known)}')
    batch = known[name]
    with locks.hold_judges(lake, {batch["fingerprint"]: batch["judge"]}):
        lake.commit("retract", {BATCHES: [{**batch, "state": "closed"}]})
    return len(batch["call_keys"])
