"""All that one build reads, fixed at one moment, and the views through which dbt reads it."""

import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from judgelake.lake import saved_settings, spending, stops
from judgelake.lake.current import (
    Connection,
    Files,
    all_current_rows,
    attach,
    literal,
    read_parquet,
    scratch_database,
    visible_files,
)
from judgelake.lake.holdout import is_held_out
from judgelake.lake.schema import CALLS, JUDGMENTS, MATCHES, STOPS, TABLES
from judgelake.settings import Settings
from judgelake.warehouse import builds, needs, reuse
from judgelake.warehouse.freshness import lake_state
from judgelake.warehouse.project import installed_state
from judgelake.workspace import Workspace

_READINGS = " union all ".join(f"select call_id from history.{name}" for name in ("judgments", "scores", "choices"))


@dataclass(frozen=True)
class Inputs:
    """The `kept` datasets are left out of the sources, and their rows are copied from the `previous` build."""

    workspace: Workspace
    files: Files
    saved: dict[str, Any]
    contents: reuse.Contents
    signatures: dict[str, str]
    project_state: str
    previous: Path | None
    kept: list[str]

    @property
    def settings(self) -> dict[str, Any]:
        return {name: self.saved.get(name, default) for name, default in Settings().numbers().items()}

    @property
    def is_kept(self) -> str:
        return f"dataset in ({', '.join(map(literal, self.kept))})" if self.kept else "false"

    def details(self) -> dict[str, Any]:
        return {
            "judgelake_version": version("judgelake"),
            "lake_state": lake_state(self.files),
            "project_state": self.project_state,
            "installed_state": installed_state(),
            "settings": self.settings,
            "kept": self.kept,
            "signatures": self.signatures,
            "contents": self.contents,
        }

    def kept_rows(self, model: str) -> str:
        return f"from {read_parquet([f'{self.previous}/{model}.parquet'])} where {self.is_kept}"

    def unmet_needs(self) -> set[str]:
        with scratch_database() as con:
            self._attach_changed(con)
            return needs.unmet(con)

    def attach(self, con: Connection) -> None:
        self._attach_changed(con)
        for table in (CALLS, JUDGMENTS):
            rows = all_current_rows(con, table, f"history.{table.name}", f"lake.{table.name}")
            con.execute(f"create or replace view lake.{table.name} as {rows}")
        spending.attach(con, self.saved)
        values = ", ".join(f"({literal(name)}, {literal(json.dumps(value))})" for name, value in self.settings.items())
        earlier = "dataset, judge, judge_version, has_worked, versions_ago, is_latest"
        kept_judges = f"union all select {earlier} {self.kept_rows('dim_dataset_judges')}" if self.kept else ""
        views = {
            "settings_or_defaults": f"from (values {values}) as settings(name, value)",
            "split_prompts": f"select *, {is_held_out(self.saved)} as is_held_out from lake.prompts",
            "generator_arrivals": "select dataset, generator, min(run) as run from history.responses group by all",
            "judge_arrivals": "select judge, min(run) as run from history.judges group by all",
            "standing_stops": stops.STANDING if self.files[STOPS.name] else "from lake.stops",
            "all_dataset_judges": f"select {earlier} from lake.dataset_judges {kept_judges}",
        }
        for name, query in views.items():
            con.execute(f"create or replace view lake.{name} as {query}")

    def _attach_changed(self, con: Connection) -> None:
        conditions = {name: f"not {self.is_kept}" for name, table in TABLES.items() if "dataset" in table.columns}
        # A call that one dataset paid for can serve another.
        conditions[CALLS.name] += f" or call_id in ({_READINGS})"
        files = {
            table: [name for name in names if table == CALLS.name or not self._is_all_kept(f"{table}/{name}")]
            for table, names in self.files.items()
        }
        attach(con, self.workspace.lake, files, conditions if self.kept else {})

    def _is_all_kept(self, path: str) -> bool:
        return path in self.contents and all(dataset in self.kept for dataset, *_ in self.contents[path])


def gather(workspace: Workspace, project_state: str, may_reuse: bool) -> Inputs:
    workspace.verify_lake()
    lake = workspace.lake
    files, saved = visible_files(lake), saved_settings.load(lake)
    previous = builds.current(workspace.warehouse)
    # Tournaments are compared with other datasets' results.
    is_reusable = may_reuse and previous and builds.is_intact(previous) and not files[MATCHES.name]
    before = json.loads((previous / "build.json").read_text()) if previous and is_reusable else {}
    with scratch_database() as con:
        attach(con, lake, files)
        spending.attach(con, saved)
        contents = reuse.contents_of(con, lake, files, before.get("contents", {}))
        signatures = reuse.signatures(con, contents, saved)
    unchanged = signatures.items() & before.get("signatures", {}).items()
    kept = sorted(dict(unchanged)) if before.get("project_state") == project_state else []
    return Inputs(workspace, files, saved, contents, signatures, project_state, previous, kept)
