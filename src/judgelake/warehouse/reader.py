"""Reading facts and marts. A reader stays on one build, and holds up no other."""

from __future__ import annotations

import json
import os
import weakref
from typing import TYPE_CHECKING, Any

from judgelake.errors import InputError, suggest
from judgelake.warehouse import builds
from judgelake.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from judgelake.lake.current import Connection


class NotBuilt(InputError):
    pass


class Damaged(NotBuilt):
    exit_code = 1


class Warehouse:
    """The workspace's latest build. Make a new one to see a later build."""

    def __init__(self, workspace: str | os.PathLike[str] | None = None) -> None:
        found = Workspace.locate(workspace)
        folder = builds.current(found.warehouse)
        if folder is None:
            raise NotBuilt(f"nothing has been built in {found.root}. Run `judgelake build`.")
        if not builds.is_intact(folder):
            raise Damaged(f"the build in {folder} is damaged. Run `judgelake build`, which makes it again.")
        self.folder = folder
        weakref.finalize(self, os.close, builds.hold(folder))

    def tables(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.parquet"))

    def table(self, name: str) -> pd.DataFrame:
        """A fact or mart, by its name."""
        if name not in self.tables():
            raise InputError(f'there is no fact or mart "{name}". {suggest(name, self.tables())}')
        return self.sql(f"select * from {quoted(name)} order by all")

    def sql(self, query: str, parameters: Any = None) -> pd.DataFrame:
        """A DuckDB query over facts and marts by their bare names, with `?` or `$name` for each parameter."""
        from judgelake.lake.current import scratch_database

        with scratch_database() as con:
            create_views(con, self, query)
            return con.execute(query, parameters).df()


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def create_views(con: Connection, warehouse: Warehouse, query: str | None = None) -> None:
    """Each view costs a look at its file, so a query that names its tables gets only those."""
    from judgelake.lake.current import read_parquet

    names = warehouse.tables()
    for name in [name for name in names if name.lower() in (query or "").lower()] or names:
        file = read_parquet([str(warehouse.folder / f"{name}.parquet")])
        con.execute(f"create view if not exists {quoted(name)} as from {file}")


def details(warehouse: Warehouse, name: str = "build") -> dict[str, Any] | None:
    """What was recorded beside a build: `build` always, and `checks` once it has been checked."""
    try:
        found: dict[str, Any] = json.loads((warehouse.folder / f"{name}.json").read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        return None
    return found


def read_mart(name: str, workspace: str | os.PathLike[str] | None = None) -> pd.DataFrame:
    """One fact or mart of the workspace's latest build."""
    return Warehouse(workspace).table(name)
