"""The stages, one by one and end to end."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

from judgelake import api
from judgelake.api.arguments import DryRun
from judgelake.cli.registry import command
from judgelake.flags import flags_of
from judgelake.wording.notes import say
from judgelake.workspace import Workspace


@command("ingest", api.ingest, "load pairs, candidates, verdicts, scores, ratings, a trainer's log or a benchmark")
def ingest(**given: Any) -> None:
    say(str(api.ingest(**given)))


@command("judge", api.judge, "make the missing calls")
def judge(workspace: Workspace, dry_run: DryRun = False, **given: Any) -> None:
    if dry_run:
        from judgelake.cli.printing import estimates_table

        choices = {each.argument: given[each.argument] for each in flags_of(api.dry_run) if each.argument in given}
        print(estimates_table(api.dry_run(workspace=workspace, **choices), can_batch=True))
    else:
        api.judge(workspace=workspace, **given)


@command("build", api.build, "build facts and marts with dbt")
def build(**given: Any) -> None:
    api.build(**given)


@command("check", api.check, "check the data with Great Expectations, building first if needed")
def check(workspace: Workspace) -> int:
    from judgelake.cli.printing import findings_text

    findings = api.check(workspace)
    print(findings_text(workspace, findings))
    return int(any(finding.severity == "failure" for finding in findings))


@command("run", api.evaluate, "ingest, judge, build, check, and print the answer")
def run(workspace: Workspace, **given: Any) -> int:
    result = api.evaluate(workspace=workspace, **given)
    code = _print_result(workspace, result)
    if result.failure:
        raise result.failure
    return code


@command("demo", api.demo, "see what judgelake does, on made-up data and at no cost")
def demo(workspace: Workspace, **given: Any) -> int:
    code = _print_result(workspace, api.demo(workspace, **given))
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
