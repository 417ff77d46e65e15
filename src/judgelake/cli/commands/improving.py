"""Improving a judge, trying to fool it, and noticing when it changes."""

import argparse
import json
from argparse import Namespace
from functools import partial

from judgelake import api
from judgelake.api import values
from judgelake.cli import flags
from judgelake.cli.registry import Commands
from judgelake.wording.notes import say
from judgelake.wording.tables import printable
from judgelake.workspace import Workspace


def register(commands: Commands) -> None:
    parser = commands.add("probe", probe, "try altered copies of responses on a judge; exit 1 if one fools it")
    _add_calling(parser, "prompts from each task")
    flags.add_tasks(parser)
    parser.add_argument("--only", action="extend", nargs="+", metavar="PROBE", help="default: all that apply")
    parser.add_argument("--skip", action="extend", nargs="+", metavar="[TASK:]PROBE", help="where a copy is no worse")

    parser = commands.add("drift", drift, "take a snapshot of a judge's answers, or exit 1 if they have changed")
    _add_calling(parser, "items in a new snapshot")
    parser.add_argument("--reset", action="store_true", help="accept the judge as it is now, in a new snapshot")

    parser = commands.add("improve", improve, "search for better instructions, and keep them if they prove better")
    parser.add_argument("--judge", required=True, metavar="NAME", help="the judge to improve")
    parser.add_argument("--editor", required=True, metavar="NAME", help="a chat model from judgelake.toml")
    flags.add_dataset(parser)
    flags.add_tasks(parser)
    parser.add_argument("--criterion", metavar="NAME", help="needed if the judge has several")
    parser.add_argument("--edits", type=flags.positive, default=20, metavar="N", help="the most to try (default 20)")
    flags.add_terms(parser)
    flags.add_dry_run(parser)
    flags.add_output(parser)

    parser = commands.add("diff", diff, "show what one judge or version fixed and broke against another")
    parser.add_argument("before", metavar="A", help="NAME, NAME@VERSION or NAME@previous")
    parser.add_argument("after", metavar="B")
    flags.add_dataset(parser)
    parser.add_argument("--basis", choices=flags.BASES, help="how ties count (default decisive)")
    parser.add_argument("--criterion", metavar="NAME", help="for graders, only this one (default: all of them)")
    flags.add_output(parser)

    parser = commands.add("restore", restore, "write out an earlier version's settings and prompts")
    parser.add_argument("wanted", metavar="NAME@VERSION", help="or NAME@previous")
    _add_serve(commands)


def _add_serve(commands: Commands) -> None:
    parser = commands.add("serve", serve, "hold a judge over HTTP, so that a trainer's processes share one budget")
    parser.add_argument("--judge", required=True, metavar="NAME", help='or a strategy, such as "mini>big"')
    flags.add_server(parser, 8600)
    flags.add_token(parser)
    parser.add_argument("--max-cost", type=flags.dollars, metavar="USD", help="refuse calls once this much is spent")
    parser.add_argument("--task", metavar="NAME", help="picks the prompt, for a judge that has several")
    parser.add_argument("--record", metavar="DATASET", help="keep what is judged as this dataset, to audit the run")
    parser.add_argument("--opponents", type=flags.positive, metavar="N", help="how many of its group each one meets")
    parser.add_argument(
        "--on-failure",
        type=flags.taking(values.failure),
        default="none",
        metavar="RULE",
        help="what an unusable reply earns: none, group_mean, raise or a number",
    )


def serve(workspace: Workspace, args: Namespace) -> None:
    choices = flags.given(args, "host", "port", "task", "max_cost", "on_failure", "opponents", "record")
    api.serve(args.judge, workspace, token=flags.token(args), announce=partial(print, flush=True), **choices)


def _add_calling(parser: argparse.ArgumentParser, limited: str) -> None:
    flags.add_judges(parser)
    flags.add_dataset(parser)
    parser.add_argument("--limit", type=flags.positive, default=100, metavar="N", help=f"{limited} (default 100)")
    flags.add_terms(parser)
    flags.add_dry_run(parser)


def probe(workspace: Workspace, args: Namespace) -> int:
    from judgelake.cli.printing import estimates_table, probes_table

    choices = flags.given(args, "dataset", "task", "only", "skip", "limit", "dry_run", "max_cost", "executor")
    found = api.probe(args.judge, workspace, **choices)
    print(estimates_table(found.estimates) if found.results is None else probes_table(found.results))
    for sentence in (*found.failed, *found.unmeasured):
        print(f"\n{printable(sentence)}")
    if found.failure:
        raise found.failure
    return int(bool(found.failed or found.unmeasured))


def drift(workspace: Workspace, args: Namespace) -> int:
    from judgelake.cli.printing import estimates_table

    choices = flags.given(args, "dataset", "limit", "reset", "dry_run", "max_cost", "executor")
    found = api.drift(args.judge, workspace, **choices)
    if args.dry_run:
        print(estimates_table(found.estimates))
    for judge in found.judges:
        print(printable(judge.summary))
    if found.failure:
        raise found.failure
    return int(found.has_drifted or not found.could_measure)


def improve(workspace: Workspace, args: Namespace) -> None:
    from judgelake.cli.printing import estimates_table

    choices = flags.given(args, "dataset", "task", "criterion", "edits", "dry_run", "max_cost", "executor")
    found = api.improve(args.judge, args.editor, workspace, **choices)
    if args.output == "json":
        print(json.dumps(found.to_dict(), indent=2))
    elif args.dry_run:
        print(estimates_table(found.estimates))
        say("That is the most that the search could need. It stops earlier at --max-cost, keeping enough for its test.")
    else:
        print(found)


def diff(workspace: Workspace, args: Namespace) -> None:
    found = api.diff(args.before, args.after, workspace, args.dataset, basis=args.basis, criterion=args.criterion)
    print(json.dumps(found.to_dict(), indent=2) if args.output == "json" else found)


def restore(workspace: Workspace, args: Namespace) -> None:
    restored = api.restore(args.wanted, workspace)
    print(restored.settings, end="")
    written = f"Wrote {restored.preset}. " if restored.preset else ""
    say(f"{written}Put this table in place of the judge's own in judgelake.toml. Its saved calls cost nothing again.")
