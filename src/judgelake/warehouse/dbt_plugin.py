"""Connects dbt to a workspace, whether `judgelake build` or the user started it."""

import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar

from dbt.adapters.duckdb.plugins import BasePlugin

from judgelake.lake import locks
from judgelake.lake.current import Connection
from judgelake.warehouse import builds, functions, needs
from judgelake.warehouse.inputs import Inputs, gather
from judgelake.warehouse.project import SCRATCH_VARIABLE, project_state
from judgelake.workspace import Workspace


class Plugin(BasePlugin):
    # `judgelake build` sets these before dbt connects. A bare `dbt build` builds everything.
    inputs: ClassVar[Inputs | None] = None
    idle_models: ClassVar[Sequence[Any]] = ()

    def initialize(self, plugin_config: dict[str, Any]) -> None:
        self._workspace = Workspace.locate(native=True)
        # Never closed: the process ends with the build.
        self._held = ExitStack()
        self._scratch = Path(os.environ.get(SCRATCH_VARIABLE) or self._workspace.warehouse / "dbt")
        self._scratch.mkdir(parents=True, exist_ok=True)
        self.creds.path = str(self._scratch / Path(self.creds.path).name)

    def configure_connection(self, conn: Connection) -> None:
        if self.inputs is None:
            self._held.enter_context(locks.reading(self._workspace.lake))
        inputs = self.inputs or gather(self._workspace, project_state({}), may_reuse=False)
        inputs.attach(conn)
        functions.register(conn)
        conn.execute(";".join(["begin", *needs.stand_ins(self.idle_models), "commit"]))

        def new_build() -> str:
            return str(builds.new_build(self._workspace.warehouse))

        def publish(folder: str) -> str:
            builds.publish(self._workspace.warehouse, Path(folder), inputs.details())
            return folder

        def idle_models() -> str:
            return " ".join(node.name for node in self.idle_models)

        def kept_rows() -> str:
            """What follows a query to swap in the kept datasets' rows of the model MODEL_NAME."""
            swap = f"where not {inputs.is_kept} union all {inputs.kept_rows('MODEL_NAME')}"
            return swap if inputs.kept else ""

        def scratch_file(model: str) -> str:
            return str(self._scratch / f"{model}.parquet")

        def copy_scratch_file(model: str, folder: str) -> str:
            return str(shutil.copy(scratch_file(model), folder))

        for function in (new_build, publish, idle_models, kept_rows, scratch_file, copy_scratch_file):
            conn.create_function(f"judgelake_{function.__name__}", function, side_effects=True)
