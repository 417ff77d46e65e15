"""Which datasets a build can take over from the one before, because nothing that they rest on has changed."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from judgelake.lake.current import Connection, Files, read_files
from judgelake.lake.saved_settings import HELD_OUT
from judgelake.lake.schema import TABLES
from judgelake.lake.spending import PRICE
from judgelake.lake.store import Lake
from judgelake.settings import Settings
from judgelake.system.hashing import digest

# For each file, as "table/name": the dataset, judge and version of each kind of row that it holds.
Contents = dict[str, list[list[str | None]]]
_JUDGES = """
    select judge, judge_version, fingerprint, [kind, mode, model, settings, criteria] as described,
        count(*) over (partition by judge, settings ->> 'version') > 1 and (settings ->> 'version') != ''
            as is_namesake,
        judge in (from lake.unsettled_judges) as is_unsettled
    from lake.judges"""


def contents_of(con: Connection, lake: Lake, files: Files, known: Contents) -> Contents:
    """Files never change, so only those that the last build did not know are read."""
    contents: Contents = {}
    for table in (table for table in TABLES.values() if "dataset" in table.columns):
        paths = {name: f"{table.name}/{name}" for name in files[table.name]}
        contents |= {path: known.get(path, []) for path in paths.values()}
        if new := [name for name, path in paths.items() if path not in known]:
            judge = "judge, judge_version" if "judge" in table.columns else "null, null"
            found = f"select distinct filename, dataset, {judge} from {read_files(lake, table, new)}"
            for filename, *holds in con.execute(found).fetchall():
                contents[paths[filename.rsplit("/", 1)[-1]]].append(holds)
    return contents


def signatures(con: Connection, contents: Contents, saved: Mapping[str, Any]) -> dict[str, str]:
    """For each dataset, a hash of its files, its judges as the lake describes them, and the settings."""
    paths, versions = defaultdict(set), defaultdict(set)
    for path, rows in contents.items():
        for dataset, judge, version in rows:
            paths[str(dataset)].add(path)
            versions[str(dataset)].add((judge, version))
    judges = {
        (judge, version): [saved.get(f"{PRICE}{fingerprint}"), *described]
        for judge, version, fingerprint, *described in con.execute(_JUDGES).fetchall()
    }
    runs = con.execute("select judge, judge_version, datasets from lake.version_runs order by run desc").fetchall()
    general = {name: saved.get(name, default) for name, default in Settings().numbers().items()}
    found = {}
    for dataset, own in versions.items():
        applying = [(judge, version) for judge, version, named in runs if named is None or dataset in named]
        # Each judge's versions, the one run last first.
        order = sorted(dict.fromkeys(each for each in applying if each in own), key=lambda each: each[0])
        described = sorted(json.dumps([each, judges.get(each)]) for each in own)
        found[dataset] = digest(sorted(paths[dataset]), order, described, general, saved.get(HELD_OUT + dataset))
    return found
