"""A workspace's own checks: queries in `checks/` that return the rows at fault."""

from judgelake.expectations.suites import Check
from judgelake.system.text_files import read_text
from judgelake.workspace import Workspace


def own_checks(workspace: Workspace) -> list[Check]:
    return [
        Check(
            path.stem,
            "failure",
            f"Rows at fault by checks/{path.name}",
            "Mend those rows, or the check.",
            read_text(path),
            file=f"checks/{path.name}",
        )
        for path in sorted(workspace.root.glob("checks/[!.]*.sql"))
    ]
