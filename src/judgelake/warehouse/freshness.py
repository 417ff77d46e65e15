"""Whether the lake or the models have moved on since the latest build."""

from judgelake.lake.current import Files, visible_files
from judgelake.system.hashing import digest
from judgelake.warehouse.project import own_models, project_state
from judgelake.warehouse.reader import NotBuilt, Warehouse, details
from judgelake.workspace import Workspace


def lake_state(files: Files) -> str:
    """Files never change, so their names say what the lake holds."""
    return digest({table: sorted(names) for table, names in files.items()})


def fresh_build(workspace: Workspace) -> Warehouse | None:
    """The latest build, unless there is none, or it is damaged or out of date."""
    try:
        warehouse = Warehouse(workspace)
    except NotBuilt:
        return None
    built = details(warehouse) or {}
    now = lake_state(visible_files(workspace.lake)), project_state(own_models(workspace))
    return warehouse if (built.get("lake_state"), built.get("project_state")) == now else None
