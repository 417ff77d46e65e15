"""Adding a command to the parser."""

import argparse
from collections.abc import Callable

from judgelake.workspace import Workspace

Handler = Callable[[Workspace, argparse.Namespace], int | None]
_WORKSPACE_HELP = "default: JUDGELAKE_WORKSPACE, else ./workspace"
JOBS = {
    "Start here": "demo run answer dashboard report",
    "One step at a time": "ingest judge build check status",
    "Get labels from people": "sample annotate",
    "Trust a judge, and gate checkpoints": "gate probe drift",
    "Make a judge better": "improve diff restore prompts",
    "Train with a judge": "serve export tournament",
    "Build your own benchmark": "generate pairs filter grow",
    "Look after the data": "sql reparse retract compact env",
}


class Commands:
    def __init__(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--workspace", metavar="DIR", help=_WORKSPACE_HELP)
        self._commands = parser.add_subparsers(metavar="COMMAND", required=True, help="one of those below")
        self._summaries: dict[str, str] = {}

    def by_job(self) -> str:
        groups = (
            [f"{job}:", *(f"  {name:<12}{self._summaries[name]}" for name in names.split())]
            for job, names in JOBS.items()
        )
        return "\n\n".join(map("\n".join, groups))

    def add(self, name: str, handler: Handler, summary: str) -> argparse.ArgumentParser:
        self._summaries[name] = summary
        # No abbreviations: a flag added later could make one ambiguous, and break a script that uses it.
        parser = self._commands.add_parser(name, description=summary[0].upper() + summary[1:] + ".", allow_abbrev=False)
        parser.add_argument("--workspace", metavar="DIR", default=argparse.SUPPRESS, help=_WORKSPACE_HELP)
        parser.set_defaults(handler=handler)
        return parser
