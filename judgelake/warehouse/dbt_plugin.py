"""Connects dbt to a workspace, whether `judgelake build` or the user started it."""

import json
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dbt.adapters.duckdb.plugins import BasePlugin

from judgelake.lake.current import Connection, attach, literal
from judgelake.settings import Settings
from judgelake.warehouse import builds
from judgelake.warehouse.build import SCRATCH_VARIABLE
from judgelake.warehouse.freshness import lake_state, project_state
from judgelake.workspace import Workspace


class Plugin(BasePlugin):
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        self._workspace = Workspace.locate(native=True)
        folder = Path(os.environ.get(SCRATCH_VARIABLE) or self._workspace.warehouse / "dbt")
        folder.mkdir(parents=True, exist_ok=True)
        self.creds.path = str(folder / Path(self.creds.path).name)

    def configure_connection(self, conn: Connection) -> None:
        warehouse = self._workspace.warehouse
        state = lake_state(self._workspace.lake)
        attach(conn, self._workspace.lake)
        defaults = ", ".join(f"({literal(k)}, {literal(json.dumps(v))})" for k, v in Settings().numbers().items())
        conn.execute(f"""
            create or replace view lake.settings_or_defaults as
            select name, coalesce(saved.value, defaults.value) as value
            from (values {defaults}) as defaults(name, value) left join lake.settings as saved using (name)""")
        settings = conn.execute("from lake.settings_or_defaults").fetchall()
        details = {
            "judgelake_version": version("judgelake"),
            "lake_state": state,
            "project_state": project_state(),
            "settings": {name: json.loads(value) for name, value in settings},
        }

        def new_build() -> str:
            return str(builds.new_build(warehouse))

        def publish(folder: str) -> str:
            builds.publish(warehouse, Path(folder), details)
            return folder

        conn.create_function("judgelake_new_build", new_build, side_effects=True)
        conn.create_function("judgelake_publish", publish, side_effects=True)
