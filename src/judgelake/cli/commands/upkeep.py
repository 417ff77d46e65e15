"""Looking after the lake."""

import os
import shlex
from argparse import Namespace
from pathlib import Path

from judgelake import api
from judgelake.cli import flags
from judgelake.cli.registry import Commands
from judgelake.wording.notes import say
from judgelake.wording.tables import aligned, printable
from judgelake.workspace import Workspace


def register(commands: Commands) -> None:
    commands.add("status", status, "show progress, failures by cause, and spend")
    commands.add("compact", compact, "merge the lake's small files; safe to kill")
    parser = commands.add("reparse", reparse, "read saved replies again, without a call")
    parser.add_argument("--judge", action="extend", nargs="+", metavar="NAME", help="default: all")

    parser = commands.add("retract", retract, "take rows out of the results; paid calls stay in the lake")
    parser.add_argument("--dataset", metavar="NAME", help="alone, the whole dataset")
    for flag, metavar in (("--judge", "NAME"), ("--pair", "ID"), ("--response", "ID"), ("--rater", "NAME")):
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help="repeatable")
    parser.add_argument("--batch", metavar="ID", help="give up an open batch that cannot be collected")

    parser = commands.add("prompts", prompts, "list the presets, or copy one out to edit")
    parser.add_argument("preset", nargs="?", metavar="PRESET")
    parser.add_argument("folder", nargs="?", type=Path, metavar="DIR", help="default: prompts/ in the workspace")

    commands.add("env", env, "print the variables that ray, dbt and streamlit need, for eval")


def status(workspace: Workspace, args: Namespace) -> None:
    from judgelake.cli.printing import status_text

    print(status_text(api.status(workspace)))


def compact(workspace: Workspace, args: Namespace) -> None:
    done = api.compact(workspace)
    merged = f"Merged {done.merged_files:,} files into {done.written_files:,}."
    say(merged if done.merged_files else "There is nothing to merge.")


def reparse(workspace: Workspace, args: Namespace) -> None:
    for done in api.reparse(args.judge, workspace):
        changed = "" if done.changed is None else f"; {done.changed:,} readings changed"
        say(printable(f"{done.judge}: read {done.replies:,} saved replies again{changed}."))


def retract(workspace: Workspace, args: Namespace) -> None:
    counts = api.retract(workspace, **flags.given(args, "dataset", "judge", "pair", "response", "rater", "batch"))
    say(f"Retracted rows: {', '.join(f'{count:,} in {table}' for table, count in counts.items())}.")


def prompts(workspace: Workspace, args: Namespace) -> None:
    if args.preset is None:
        print(aligned(("preset", "what it asks"), api.presets(workspace).items()))
    else:
        copy = api.copy_preset(args.preset, args.folder, workspace)
        say(f'Edit the copy, and give the judge: preset = "{os.path.relpath(copy, workspace.root)}"')


def env(workspace: Workspace, args: Namespace) -> None:
    for name, value in api.env(workspace).items():
        print(f"export {name}={shlex.quote(value)}")
