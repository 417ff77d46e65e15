"""The dbt project of a workspace: the installed one, joined by its owner's models."""

import os
import shutil
from functools import cache
from pathlib import Path

from judgelake.system.hashing import digest
from judgelake.system.text_files import read_text
from judgelake.workspace import PACKAGE, Workspace

PROJECT = (PACKAGE / "dbt_project").resolve()
OWN = "workspace"
SCRATCH_VARIABLE = "JUDGELAKE_DBT_SCRATCH"
# The lines that tell dbt's process to build: what has changed, or everything.
CHANGED, FULL = "changed", "full"
_OWN_SETTINGS = f"""
    {OWN}:
      +materialized: table
      +tags: published
"""


def own_models(workspace: Workspace) -> dict[str, str]:
    """The text of each file, by its path within `models/`."""
    folder = workspace.root / "models"
    files = (path for path in sorted(folder.rglob("[!.]*")) if path.suffix in (".sql", ".yml", ".yaml"))
    visible = (path for path in files if not any(part.startswith(".") for part in path.relative_to(folder).parts))
    return {str(path.relative_to(folder)): read_text(path) for path in visible}


def assemble(models: dict[str, str], folder: Path) -> Path:
    """Nothing is written into the installed project, so her models join a copy of it."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns("target", "logs"), copy_function=shutil.copyfile)
    for name, text in models.items():
        path = folder / "models" / OWN / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    # The file ends with the settings of each folder of models.
    with (folder / "dbt_project.yml").open("a") as file:
        file.write(_OWN_SETTINGS)
    return folder


def project_state(models: dict[str, str]) -> str:
    """Differs after an upgrade or an edit that changes any model, whose columns older builds may lack."""
    return digest([installed_state(), models])


@cache
def installed_state() -> str:
    files = sorted(path for part in ("macros", "models", "seeds", "tests") for path in (PROJECT / part).rglob("*.*"))
    # The Python models call these.
    files += sorted(path for part in ("stats", "warehouse") for path in (PACKAGE / part).glob("*.py"))
    return digest(
        [path.read_text(encoding="utf-8") for path in files if path.suffix in (".sql", ".py", ".csv", ".yml")]
    )


def parse_cache() -> Path:
    """A folder in the user's cache, for this installation alone."""
    root = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    return root / "judgelake" / f"dbt-{digest(str(PROJECT))[:12]}"
