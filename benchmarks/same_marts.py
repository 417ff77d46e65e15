"""Which published columns differ from an earlier commit's: python -m benchmarks.same_marts FOLDER [--commit COMMIT]

It makes the tests' lakes in FOLDER, unless they are there, and builds each with that commit and with the working tree.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

from judgelake import Warehouse
from tests.curation import test_curation
from tests.support import flawed, made_up, public_data, ranked, simulated, watched
from tests.support.project import ROOT

LAKES = {
    "simulated": simulated.simulated,
    "public": public_data.public,
    "ranked": ranked.ranked,
    "watched": watched.watched,
    "made_up": made_up.made_up,
    "flawed": flawed.flawed,
    "played": test_curation.played,
}


def make(name: str, folder: Path) -> None:
    folder.mkdir(parents=True)
    made = LAKES[name].__wrapped__(SimpleNamespace(mktemp=lambda _: folder))
    if isinstance(made, Iterator):
        list(made)


def build(source: Path, workspace: Path) -> Warehouse:
    command = [sys.executable, "-P", "-m", "judgelake.cli.main", "--workspace", workspace, "build", "--full"]
    ended = subprocess.run(command, env={**os.environ, "PYTHONPATH": str(source / "src")}, capture_output=True)
    if ended.returncode:
        raise SystemExit(ended.stderr.decode())
    return Warehouse(workspace)


def is_same(old: pd.Series, new: pd.Series) -> np.ndarray:
    if old.dtype.kind == "f":
        return np.isclose(old, new.astype(float), rtol=1e-6, atol=1e-8, equal_nan=True)
    return (old.astype(object).map(str) == new.astype(object).map(str)).to_numpy()


def differences(name: str, before: Warehouse, after: Warehouse) -> Iterator[str]:
    if name not in after.tables():
        yield f"{name}: gone"
        return
    types = [dict(each.sql(f"describe {name}").iloc[:, :2].to_numpy()) for each in (before, after)]
    if changed := [column for column, kind in types[0].items() if types[1].get(column) != kind]:
        yield f"{name}: gone, or of another type: {', '.join(changed)}"
        return
    # Every table starts with its grain.
    old, new = (
        each.sql(f"select {', '.join(map(quoted, types[0]))} from {name} order by all") for each in (before, after)
    )
    if len(old) != len(new):
        yield f"{name}: {len(old):,} rows became {len(new):,}"
        return
    for column in old:
        moved = np.flatnonzero(~is_same(old[column], new[column]))
        if len(moved):
            where = ", ".join(map(str, old.iloc[moved[0], :5]))[:110]
            example = f"{old[column].iloc[moved[0]]} became {new[column].iloc[moved[0]]} at {where}"
            yield f"{name}.{column}: {len(moved):,} of {len(old):,} rows; {example}"


def quoted(column: str) -> str:
    return f'"{column}"'


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--commit", default="782e419")
    parser.add_argument("--only", nargs="+", choices=LAKES, default=list(LAKES))
    args = parser.parse_args()
    earlier = args.folder.resolve() / args.commit
    if not earlier.exists():
        earlier.mkdir(parents=True)
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", args.commit])
        subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
    for name in args.only:
        own, copy = args.folder.resolve() / name / "workspace", earlier / "lakes" / name
        if not own.exists():
            make(name, own.parent)
        if not copy.exists():
            build(earlier, shutil.copytree(own, copy, ignore=shutil.ignore_patterns("warehouse")))
        before, after = Warehouse(copy), build(ROOT, own)
        found = [line for table in before.tables() for line in differences(table, before, after)]
        print(f"{name}: {len(before.tables())} tables compared", *found, sep="\n  ", flush=True)


if __name__ == "__main__":
    main()
