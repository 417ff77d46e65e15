"""What the checks found in a build."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from judgelake.system.hashing import digest
from judgelake.warehouse.reader import Warehouse, details
from judgelake.workspace import Workspace

FINDINGS_FILE = "checks"


@dataclass(frozen=True)
class Finding:
    check: str
    severity: str
    dataset: str
    count: int
    problem: str
    advice: str
    rows: list[str]

    @property
    def concerns_every_judge(self) -> bool:
        """Whether it is a failure in the data itself, rather than in some judges' replies."""
        return self.severity == "failure" and self.check != "unusable_verdicts"

    @property
    def summary(self) -> str:
        return f"{self.problem}: {self.count:,}."


def findings_of(warehouse: Warehouse, dataset: str) -> list[Finding] | None:
    """None if this build has not been checked."""
    recorded = details(warehouse, FINDINGS_FILE)
    if recorded is None:
        return None
    return [Finding(**found) for found in recorded["findings"] if found["dataset"] == dataset]


def last_findings(warehouse: Warehouse, dataset: str) -> list[Finding]:
    """From the last build that was checked, so that a build without checks hides no failure."""
    with suppress(OSError, ValueError):
        recorded = json.loads((warehouse.folder.parents[1] / f"{FINDINGS_FILE}.json").read_text(encoding="utf-8"))
        return [Finding(**found) for found in recorded["findings"] if found["dataset"] == dataset]
    return []


def rows_file(warehouse: Warehouse, check: str) -> Path:
    """A Parquet file of every row that a check found, where a `Finding` holds only the first."""
    return warehouse.folder / f"{digest(check)}.found"


def data_docs(workspace: Workspace) -> Path:
    return workspace.warehouse / "data_docs"
