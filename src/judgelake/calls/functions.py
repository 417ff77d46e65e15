"""Which saved results, if any, are those of a function that is handed over in Python."""

import json
import secrets
from typing import Any

from judgelake.errors import InputError
from judgelake.judges.kinds.function import Config
from judgelake.judges.kinds.released_hash import code_hash
from judgelake.lake.current import Connection, fetch, snapshot
from judgelake.lake.schema import CALLS, JUDGES
from judgelake.lake.store import Lake
from judgelake.wording.figures import listed
from judgelake.wording.notes import warn


def identified(lake: Lake, config: Config) -> Config:
    with snapshot(lake, tables=[JUDGES, CALLS]) as con:
        rows = fetch(con, "from history.judges where kind = 'function' and judge = ? order by run", [config.name])
        earlier = [{**json.loads(row["settings"]), "fingerprint": row["fingerprint"]} for row in rows]
        alike = [settings for settings in earlier if settings.get("state") == config.state]
        inherited = [
            each["code"] for each in alike if each["code"] != config.state and each["version"] == config.version
        ]
        if inherited:
            return config.model_copy(update={"code": inherited[-1]})
        if heir := not alike and _as_in_format_2(con, config, earlier):
            return heir
    return _one_off(config, alike) if config.unseen and not config.version else config


def _as_in_format_2(con: Connection, config: Config, earlier: list[dict[str, Any]]) -> Config | None:
    """That hash could fit two callables. So only the first to come with it, under the same name, gets its results."""
    claimed = {settings["fingerprint"] for settings in earlier if "state" in settings}
    if not (unclaimed := {settings["fingerprint"] for settings in earlier} - claimed):
        return None
    heir = config.model_copy(update={"code": code_hash(config.function)})
    has_called = """
        from history.calls semi join (from history.judges where judge = ? and fingerprint = ?)
        using (judge, judge_version) limit 1"""
    if heir.fingerprint() not in unclaimed or not con.execute(has_called, [config.name, heir.fingerprint()]).fetchall():
        return None
    warn(
        f'"{config.name}" keeps the results that an earlier judgelake saved for it, which saw less of a function. If '
        f"it has changed since, have it judged afresh with {_with_version(config, 'NEW')}."
    )
    return heir


def _one_off(config: Config, alike: list[dict[str, Any]]) -> Config:
    doubt = f'"{config.name}" uses {listed(config.unseen)}, so judgelake cannot see whether it has changed.'
    if alike and config.price_per_call:
        raise InputError(
            f"{doubt} To keep what it was last paid for, give {_with_version(config, alike[-1]['version'])}. To pay "
            "again, give another version."
        )
    version = f"run-{secrets.token_hex(3)}"
    warn(f"{doubt} It is run afresh. To keep these results next time, give {_with_version(config, version)}.")
    return config.model_copy(update={"version": version, "is_one_off": True})


def _with_version(config: Config, version: str) -> str:
    return f'{{"{config.name}": {{"function": …, "version": "{version}"}}}}'
