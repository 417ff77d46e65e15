"""Looking after the lake."""

import os
import shlex
from typing import Annotated, Any

from judgelake import api
from judgelake.cli.registry import command
from judgelake.flags import Flag
from judgelake.wording.notes import say
from judgelake.wording.tables import aligned, printable
from judgelake.workspace import Workspace

Preset = Annotated[str | None, Flag("PRESET", "the one to copy", name="preset")]
Folder = Annotated[str | None, Flag("DIR", "default: prompts/ in the workspace", name="folder")]


@command("status", api.status, "show progress, failures by cause, and spend")
def status(workspace: Workspace) -> None:
    from judgelake.cli.printing import status_text

    print(status_text(api.status(workspace)))


@command("compact", api.compact, "merge the lake's small files; safe to kill")
def compact(workspace: Workspace) -> None:
    done = api.compact(workspace)
    merged = f"Merged {done.merged_files:,} files into {done.written_files:,}."
    say(merged if done.merged_files else "There is nothing to merge.")


@command("reparse", api.reparse, "read saved replies again, without a call")
def reparse(**given: Any) -> None:
    for done in api.reparse(**given):
        changed = "" if done.changed is None else f"; {done.changed:,} readings changed"
        say(printable(f"{done.judge}: read {done.replies:,} saved replies again{changed}."))


@command("retract", api.retract, "take rows out of the results; paid calls stay in the lake")
def retract(**given: Any) -> None:
    counts = api.retract(**given)
    by_table = [f"{count:,} in {table}" for table, count in counts.items()]
    say(f"Retracted rows: {', '.join(by_table)}.")


@command("prompts", None, "list the presets, or copy one out to edit")
def prompts(workspace: Workspace, preset: Preset = None, folder: Folder = None) -> None:
    if preset is None:
        print(aligned(("preset", "what it asks"), api.presets(workspace).items()))
    else:
        copy = api.copy_preset(preset, folder, workspace)
        say(f'Edit the copy, and give the judge: preset = "{os.path.relpath(copy, workspace.root)}"')


@command("env", api.env, "print the variables that ray, dbt and streamlit need, for eval")
def env(workspace: Workspace) -> None:
    for name, value in api.env(workspace).items():
        print(f"export {name}={shlex.quote(value)}")
