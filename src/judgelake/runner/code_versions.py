"""Which saved results, if any, are those of a Python judge. Its version follows its code, unless one is given."""

import json
import os
import secrets
from typing import Any

from judgelake.errors import InputError
from judgelake.judges.kinds.python import CodeConfig
from judgelake.lake.current import fetch, snapshot
from judgelake.lake.schema import JUDGES
from judgelake.lake.store import Lake
from judgelake.wording.figures import listed
from judgelake.wording.notes import warn
from judgelake.workspace import Workspace

Settings = dict[str, Any]


def identified(workspace: Workspace, name: str, config: CodeConfig, may_ask: bool = True) -> CodeConfig:
    """Fill in `code`, which stands for the judge's code in its fingerprint.

    `may_ask` is for a judge that is about to be run on a dataset, and so could pay for it all again.
    """
    earlier = recorded_settings(workspace.lake, name, config)
    if config.version:
        named = [settings for settings in earlier if settings["version"] == config.version]
        return config.with_code(named[-1].get("code", "") if named else config.code_without_a_hash, code_hash="")
    code = config.read_code((str(workspace.root), os.getcwd()))
    if code.unseen:
        return _afresh(name, config, code.unseen, earlier if may_ask else [])
    if same := [settings for settings in earlier if settings.get("code_hash") == code.digest]:
        return config.with_code(same[-1]["code"], code.digest)
    is_from_an_older_lake = earlier and not any("code_hash" in settings for settings in earlier)
    if is_from_an_older_lake and not earlier[-1]["version"]:
        warn(
            f'"{name}" keeps the results that an earlier judgelake saved for it. From now on its version follows its '
            f"code. If that has changed since those results, have it judged afresh with {config.with_version('NEW')}."
        )
        return config.with_code(earlier[-1].get("code", ""), code.digest)
    return config.with_code(code.digest, code.digest)


def recorded_settings(lake: Lake, name: str, config: CodeConfig) -> list[Settings]:
    """The settings under which this callable has run, the oldest first."""
    with snapshot(lake, tables=[JUDGES]) as con:
        rows = fetch(con, "from history.judges where kind = ? and not retracted order by run", [config.kind])
    recorded = [(row["judge"], json.loads(row["settings"])) for row in rows]
    return [settings for judge, settings in recorded if config.is_same_callable(judge == name, settings)]


def _afresh(name: str, config: CodeConfig, unseen: tuple[str, ...], earlier: list[Settings]) -> CodeConfig:
    doubt = f'"{name}" uses {listed(unseen)}, so judgelake cannot see whether it has changed.'
    if earlier and earlier[-1]["version"] and config.price_per_call:
        keep = config.with_version(earlier[-1]["version"])
        raise InputError(f"{doubt} To keep what it was last paid for, give {keep}. To pay again, give another version.")
    version = f"run-{secrets.token_hex(3)}"
    warn(f"{doubt} It is run afresh. To keep these results next time, give {config.with_version(version)}.")
    return config.with_code(config.code_without_a_hash, "").model_copy(update={"version": version, "is_one_off": True})
