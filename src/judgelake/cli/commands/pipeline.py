"""The stages, one by one and end to end."""

import os
import shlex
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from judgelake import api
from judgelake.cli import flags, ingest_flags
from judgelake.cli.registry import Commands
from judgelake.wording.notes import say
from judgelake.workspace import Workspace


def register(commands: Commands) -> None:
    parser = commands.add("demo", demo, "see what judgelake does, on made-up data and at no cost")
    parser.add_argument("--no-models", action="store_true", help="leave out the two real models, which are downloaded")

    parser = commands.add("run", run, "ingest, judge, build, check, and print the answer")
    flags.add_judging(parser)
    flags.add_savings(parser)
    ingest_flags.add_arguments(parser)

    parser = commands.add("ingest", ingest, "load pairs, candidates, verdicts, scores, ratings or a benchmark")
    parser.add_argument("--judge", metavar="NAME", help="the author of the verdicts or scores; overrides the file")
    ingest_flags.add_arguments(parser)

    parser = commands.add("judge", judge, "make the missing calls")
    flags.add_judging(parser)
    flags.add_savings(parser)
    parser.add_argument("--dataset", action="append", metavar="NAME", help="only this dataset; repeatable")
    flags.add_tasks(parser)
    flags.add_dry_run(parser)

    parser = commands.add("build", build, "build facts and marts with dbt")
    parser.add_argument("--full", action="store_true", help="also build the datasets that have not changed")
    commands.add("check", check, "check the data with Great Expectations, building first if needed")


def ingest(workspace: Workspace, args: Namespace) -> None:
    say(str(api.ingest(args.paths, workspace, judge=args.judge, **ingest_flags.options_of(args))))


def judge(workspace: Workspace, args: Namespace) -> None:
    if args.dry_run:
        from judgelake.cli.printing import estimates_table

        choices = flags.given(args, "dataset", "task", "samples", "limit")
        print(estimates_table(api.dry_run(args.judge, workspace, **choices), can_batch=True))
    else:
        api.judge(args.judge, workspace, args.dataset, task=args.task, **flags.judging(args), **flags.savings(args))


def build(workspace: Workspace, args: Namespace) -> None:
    api.build(workspace, full=args.full)


def check(workspace: Workspace, args: Namespace) -> int:
    from judgelake.cli.printing import findings_text

    findings = api.check(workspace)
    print(findings_text(workspace, findings))
    return int(any(finding.severity == "failure" for finding in findings))


def run(workspace: Workspace, args: Namespace) -> int:
    result = api.evaluate(
        args.paths, args.judge, workspace, **flags.judging(args), **flags.savings(args), **ingest_flags.options_of(args)
    )
    code = _print_result(workspace, result)
    if result.failure:
        raise result.failure
    return code


def demo(workspace: Workspace, args: Namespace) -> int:
    code = _print_result(workspace, api.demo(workspace, models=not args.no_models))
    elsewhere = "" if workspace == Workspace.locate() else f" --workspace {shlex.quote(str(workspace.root))}"
    say(f"\nOpen the dashboard with: {_own_command()} dashboard{elsewhere}")
    return code


def _print_result(workspace: Workspace, result: api.Result) -> int:
    from judgelake.cli.printing import findings_text, results_of

    say(findings_text(workspace, result.findings) + "\n")
    print(results_of(result))
    return int(any(finding.severity == "failure" for finding in result.findings))


def _own_command() -> str:
    """This command as the user can type it, which after `make demo` is not on the PATH."""
    beside_python = Path(sys.executable).with_name("judgelake")
    if shutil.which("judgelake") == str(beside_python) or not beside_python.exists():
        return "judgelake"
    return shlex.quote(
        os.path.relpath(beside_python) if beside_python.is_relative_to(Path.cwd()) else str(beside_python)
    )
