"""Looking at the results."""

import argparse
import json
import os
import sys
from argparse import Namespace
from pathlib import Path

from judgelake import api
from judgelake.cli import flags
from judgelake.cli.flags import BASES, points, share
from judgelake.cli.registry import Commands
from judgelake.wording.notes import say
from judgelake.workspace import PACKAGE, VARIABLE, Workspace


def register(commands: Commands) -> None:
    parser = commands.add("sql", sql, "query facts and marts by their bare names")
    parser.add_argument("query", metavar="QUERY", help='such as "show tables"')
    parser.add_argument("--output", choices=("table", "csv", "json"), default="table")

    flags.add_server(commands.add("dashboard", dashboard, "open the read-only dashboard"))

    parser = commands.add("answer", answer, "say which judge to use, how sure that is, and what it costs")
    flags.add_dataset(parser)
    _add_choices(parser)
    flags.add_output(parser)

    parser = commands.add("report", report, "write the answer as one HTML file that opens offline")
    parser.add_argument("file", type=Path, metavar="FILE.html")
    parser.add_argument("--dataset", action="append", metavar="NAME", help="repeatable; default: all")
    _add_choices(parser)

    parser = commands.add("gate", gate, "exit 0 only if a judge, or a new checkpoint, is shown to be good enough")
    parser.add_argument("--judge", metavar="NAME", help="the judge to check; with --generator, the one to go by")
    parser.add_argument("--generator", metavar="NAME", help="the checkpoint to check, --against an earlier one")
    parser.add_argument("--require-corrected", action="store_true", help="pass only on a random draw of labels")
    parser.add_argument("--trust-judge", action="store_true", help="let a judge alone pass a checkpoint")
    flags.add_dataset(parser)
    parser.add_argument("--task", metavar="NAME", help="default: the mean over tasks")
    parser.add_argument("--min-accuracy", type=share, metavar="SHARE", help="such as 0.75 or 75%%")
    parser.add_argument(
        "--against",
        action="append",
        default=[],
        metavar="NAME",
        help='a judge, NAME@VERSION, "previous" or a generator; repeatable',
    )
    parser.add_argument(
        "--max-drop", type=points, metavar="POINTS", help="with --against: the loss to rule out (default 10)"
    )
    parser.add_argument("--min-kappa", type=flags.kappa, metavar="K", help="for a grader of pass or fail")
    for side in ("pass", "fail"):
        meaning = f"for a grader: of the responses labelled {side}, the share that it gets right"
        parser.add_argument(f"--min-true-{side}-rate", type=share, metavar="SHARE", help=meaning)
    parser.add_argument("--criterion", metavar="NAME", help="only this one (default: all of them)")
    parser.add_argument("--basis", choices=BASES, default="strict", help="how ties count (default strict)")
    flags.add_output(parser)


def _add_choices(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--criterion", metavar="NAME", help="only this one (default: all of them)")
    parser.add_argument("--scope", help="all, main, widest, shared, common, held_out, working or task:NAME")
    parser.add_argument("--basis", choices=BASES, help="how ties count (default decisive)")
    parser.add_argument(
        "--margin", type=points, default=2, metavar="POINTS", help="accuracy to trade for cost (default 2)"
    )


def dashboard(workspace: Workspace, args: Namespace) -> None:
    """Become Streamlit, so that a signal to this command reaches the server."""
    os.environ[VARIABLE] = str(workspace.root)
    os.environ["STREAMLIT_SERVER_ADDRESS"] = args.host
    options = ["--server.fileWatcherType", "none", *(("--server.port", str(args.port)) if args.port else ())]
    if args.host != "127.0.0.1":
        # Streamlit would otherwise ask an outside service for this machine's address, to print it.
        options += ["--logger.hideWelcomeMessage", "true"]
        say(f"Serving on {args.host}, port {args.port or 8501}.")
    page = str(PACKAGE / "dashboards" / "app.py")
    os.execv(sys.executable, [sys.executable, "-P", "-m", "streamlit", "run", page, *options])


def sql(workspace: Workspace, args: Namespace) -> None:
    from judgelake.cli.printing import print_rows

    with api.sql(args.query, workspace) as found:
        if found.columns:
            print_rows(found.columns, found.rows, args.output)


def answer(workspace: Workspace, args: Namespace) -> None:
    found = api.answer(workspace, **flags.given(args, "dataset", "scope", "basis", "margin", "criterion"))
    print(json.dumps(found.to_dict(), indent=2) if args.output == "json" else found)


def report(workspace: Workspace, args: Namespace) -> None:
    choices = flags.given(args, "dataset", "scope", "basis", "margin", "criterion")
    say(f"Wrote {api.report(args.file, workspace, **choices)}.")


def gate(workspace: Workspace, args: Namespace) -> int:
    demands = flags.given(args, "min_accuracy", "against", "max_drop", "generator", "require_corrected", "trust_judge")
    demands |= flags.given(args, "min_kappa", "min_true_pass_rate", "min_true_fail_rate", "criterion")
    found = api.gate(args.judge, workspace, **flags.given(args, "dataset", "task", "basis"), **demands)
    print(json.dumps(found.to_dict(), indent=2) if args.output == "json" else found)
    return int(not found.passed)
