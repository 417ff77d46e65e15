"""Run every suite as one Great Expectations checkpoint, and keep the findings beside the build."""

import json
import logging
import shutil
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.parquet as pq

from judgelake.errors import JudgelakeError
from judgelake.expectations import evidence
from judgelake.expectations.own import own_checks
from judgelake.expectations.suites import CHECKS, Check
from judgelake.system import scratch
from judgelake.system.environment import keep_quiet
from judgelake.system.garbage import uncollected
from judgelake.system.hashing import digest
from judgelake.warehouse import builds
from judgelake.warehouse.findings import FINDINGS_FILE, Finding, data_docs, rows_file
from judgelake.warehouse.reader import Warehouse, details
from judgelake.workspace import Workspace

KEPT_ROWS = 200
_READ_ONLY: dict[str, Any] = {"read_only": True, "config": {"memory_limit": "1GB"}}
_DIALECT = "duckdb+judgelake"


def is_due(workspace: Workspace, warehouse: Warehouse) -> bool:
    """Whether this build has yet to go through the checks as they now are."""
    recorded = details(warehouse, FINDINGS_FILE) or {}
    return bool(recorded.get("state") != _state(own_checks(workspace)))


def _state(own: Sequence[Check]) -> str:
    return digest([asdict(check) for check in (*CHECKS, *own)])


def run(workspace: Workspace, warehouse: Warehouse) -> list[Finding]:
    own = own_checks(workspace)
    settings = (details(warehouse) or {})["settings"]
    limits = {check: settings.get(check.limit, check.limit) for check in (*CHECKS, *own)}
    with scratch.folder() as folder:
        database = folder / "evidence.duckdb"
        evidence.gather(workspace.lake, warehouse, list(limits), database)
        # Great Expectations would expand a $name in the workspace's path.
        failed = _validate(database, limits, folder / "docs")
        with duckdb.connect(database, read_only=True, config=_READ_ONLY["config"]) as con:
            findings = [finding for check in failed for finding in _findings(con, check, limits[check])]
            for check in failed:
                found = con.sql(f"select dataset, item from {check.table} where value > ?", params=[limits[check]])
                pq.write_table(found.to_arrow_table(), rows_file(warehouse, check.name))
        findings.sort(key=lambda finding: (finding.severity, finding.dataset))
        recorded = {"state": _state(own), "checks": [c.name for c in limits], "findings": list(map(asdict, findings))}
        for place in (warehouse.folder, workspace.warehouse):
            builds.replace_text(place / f"{FINDINGS_FILE}.json", json.dumps(recorded))
        shutil.rmtree(data_docs(workspace), ignore_errors=True)
        shutil.copytree(folder / "docs", data_docs(workspace), dirs_exist_ok=True)
    return findings


@cache
def load() -> None:
    """Importing Great Expectations takes seconds, which can pass while dbt builds."""
    keep_quiet()
    with warnings.catch_warnings(), uncollected():
        warnings.simplefilter("ignore")
        import great_expectations  # noqa: F401
        from sqlalchemy.dialects import registry

    registry.register(_DIALECT.replace("+", "."), "judgelake.expectations.dialect", "ReadOnly")
    logging.getLogger("great_expectations").setLevel(logging.ERROR)


def _context(docs: Path) -> Any:
    load()
    import great_expectations as gx
    from great_expectations.data_context.types.base import (
        DataContextConfig,
        InMemoryStoreBackendDefaults,
        ProgressBarsConfig,
    )

    site = {
        "class_name": "SiteBuilder",
        "show_how_to_buttons": False,
        "store_backend": {"class_name": "TupleFilesystemStoreBackend", "base_directory": str(docs)},
        "site_index_builder": {"class_name": "DefaultSiteIndexBuilder"},
    }
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        data_docs_sites={"judgelake": site},
        progress_bars=ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    return gx.get_context(project_config=config, mode="ephemeral")


def _validate(database: Path, limits: Mapping[Check, float], docs: Path) -> list[Check]:
    """The checks that did not pass."""
    with warnings.catch_warnings(), uncollected():
        warnings.simplefilter("ignore")
        context = _context(docs)
        import great_expectations as gx

        source = context.data_sources.add_sql(
            "evidence", connection_string=f"{_DIALECT}:///{database}", kwargs={"connect_args": _READ_ONLY}
        )
        definitions = []
        for check, limit in limits.items():
            expectation = gx.expectations.ExpectColumnValuesToBeBetween(
                column="value",
                max_value=limit,
                severity="critical" if check.severity == "failure" else "warning",
                description=f"{check.problem}: none are expected.",
                notes=check.advice,
            )
            suite = context.suites.add(gx.ExpectationSuite(check.table, [expectation]))
            rows = source.add_table_asset(check.table, table_name=check.table).add_batch_definition_whole_table("all")
            definitions.append(
                context.validation_definitions.add(gx.ValidationDefinition(name=check.table, data=rows, suite=suite))
            )
        checkpoint = gx.Checkpoint(
            name="judgelake",
            validation_definitions=definitions,
            result_format={"result_format": "COMPLETE", "unexpected_index_column_names": ["shown"]},
        )
        try:
            results = list(context.checkpoints.add(checkpoint).run().run_results.values())
            context.build_data_docs()
        finally:
            source.get_execution_engine().close()
            source.get_engine().dispose()
    for result in results:
        if "element_count" not in result.results[0].result:
            raise JudgelakeError(
                f"the check {result.suite_name} could not run: {str(result.results[0].exception_info)[-1000:]}"
            )
    failed = {result.suite_name for result in results if not result.success}
    return [check for check in limits if check.table in failed]


def _findings(con: duckdb.DuckDBPyConnection, check: Check, limit: float) -> list[Finding]:
    found = con.execute(
        f"select dataset, count(*), min(item, {KEPT_ROWS}) from {check.table} where value > ? group by all", [limit]
    ).fetchall()
    return [
        Finding(check.name, check.severity, dataset, count, check.problem, check.advice, rows)
        for dataset, count, rows in found
    ]
