"""Looking after the lake and the workspace."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from judgelake.api.arguments import (
    Names,
    Where,
    names_of,
)
from judgelake.errors import InputError
from judgelake.flags import Flag
from judgelake.system.environment import QUIET, USER_HOME, keep_quiet, make_ray_home
from judgelake.wording.notes import say
from judgelake.workspace import VARIABLE, Workspace

if TYPE_CHECKING:
    from judgelake.advice.status import Status
    from judgelake.runner.reparse import Reparsed


@dataclass(frozen=True)
class Compacted:
    merged_files: int
    written_files: int


def status(workspace: Where = None) -> "Status":
    """Progress, failures and spend. It reads the lake alone, so it works during a run."""
    from judgelake.advice.status import status_of

    return status_of(Workspace.locate(workspace))


def compact(workspace: Where = None) -> Compacted:
    """Merge the lake's small files."""
    from judgelake.lake import compaction

    found = Workspace.locate(workspace)
    found.verify_lake()
    return Compacted(*compaction.compact(found.lake))


def reparse(
    judges: Annotated[Names, Flag("NAME", "default: all", name="--judge", repeats=True, takes_many=True)] = None,
    workspace: Where = None,
) -> "list[Reparsed]":
    """Read saved replies again, without a call."""
    from judgelake.runner.reparse import reparse as read_again

    return read_again(Workspace.locate(workspace), names_of(judges))


def retract(
    workspace: Where = None,
    dataset: Annotated[str | None, Flag("NAME", "alone, the whole dataset")] = None,
    *,
    judge: Annotated[Names, Flag("NAME", "only this judge's results", repeats=True)] = None,
    pair: Annotated[Names, Flag("ID", "only this pair", repeats=True)] = None,
    response: Annotated[Names, Flag("ID", "only this response", repeats=True)] = None,
    rater: Annotated[Names, Flag("NAME", "only this rater's ratings", repeats=True)] = None,
    batch: Annotated[str | None, Flag("ID", "give up an open batch that cannot be collected")] = None,
) -> dict[str, int]:
    """Take rows out of the results, and return how many from each table. Paid calls stay in the lake.

    A `batch` that cannot be collected is given up, so that its calls can be made again.
    """
    from judgelake.lake.batches import give_up
    from judgelake.lake.retraction import retract as take_out

    narrowed = {"judge": judge, "pair_id": pair, "response_id": response, "rater": rater}
    found = Workspace.locate(workspace)
    found.verify_lake()
    if batch is not None and (dataset or any(narrowed.values())):
        raise InputError("--batch goes alone. Retract anything else with a command of its own.")
    if batch is not None:
        return {"batches": give_up(found.lake, batch)}
    return take_out(found.lake, dataset, {column: names_of(given) for column, given in narrowed.items()})


def presets(workspace: Where = None) -> dict[str, str]:
    """Each preset's name, and what it asks."""
    from judgelake.judges import rubric

    root = Workspace.locate(workspace).root
    texts = {name: rubric.rubric_file(name, root).read_text(encoding="utf-8") for name in rubric.preset_names()}
    return {name: text.splitlines()[0].lstrip("# ") for name, text in texts.items()}


def copy_preset(preset: str, folder: Where = None, workspace: Where = None) -> Path:
    """Copy a preset out to edit, by default to `prompts/` in the workspace, and return the copy's path."""
    from judgelake.judges import rubric

    root = Workspace.locate(workspace).root
    source, folder = rubric.rubric_file(preset, root), Path(folder or root / "prompts")
    files = (source, *source.parent.glob(f"{source.stem}/*"))
    copies = {folder / path.relative_to(source.parent): path for path in files}
    if taken := [target for target in copies if target.exists()]:
        raise InputError(f"{taken[0]} exists, and was left as it is. Choose another folder.")
    for target, path in copies.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(path.read_bytes())
    return folder / source.name


def env(workspace: Where = None) -> dict[str, str]:
    """The variables that ray, dbt and streamlit need. Credentials are left out: the tools find them where they are."""
    keep_quiet()
    found = Workspace.locate(workspace)
    variables = {
        VARIABLE: str(found.root),
        **{name: os.environ[name] for name in QUIET},
        "JUDGELAKE_RAY_HOME": str(make_ray_home(found.warehouse / "ray-home")),
        USER_HOME: str(Path.home()),
    }
    # Under its private HOME Ray cannot find the token. Told of a missing file, it refuses even to make one.
    token = Path(os.environ.get("RAY_AUTH_TOKEN_PATH") or Path.home() / ".ray" / "auth_token")
    if token.exists():
        variables["RAY_AUTH_TOKEN_PATH"] = str(token)
    elif "RAY_AUTH_TOKEN" not in os.environ:
        say("Ray has no token yet. Before `ray start`, run `ray get-auth-token --generate`, and then this again.")
    if "://" in found.settings.lake:
        shared = ("AWS_ENDPOINT_URL", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE")
        variables |= {name: os.environ[name] for name in shared if name in os.environ}
    return variables
