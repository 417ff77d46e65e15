"""The parser, made from the flags that the functions of `judgelake.api` declare."""

import argparse
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from judgelake.flags import Declared, Flag, Invalid, flags_of

# It takes `workspace`, its own flags and those of its command's function, and may return an exit code.
Handler = Callable[..., int | None]
Output = Annotated[str, Flag(None, "how to print it", choices=("text", "json"))]
WORKSPACE_HELP = "default: JUDGELAKE_WORKSPACE, else ./workspace"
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


@dataclass(frozen=True)
class Command:
    summary: str
    handler: Handler
    flags: list[Declared]


COMMANDS: dict[str, Command] = {}


def command(name: str, function: Callable[..., Any] | None, summary: str) -> Callable[[Handler], Handler]:
    """Make a command of a handler, with the flags of that function of the API."""

    def register(handler: Handler) -> Handler:
        COMMANDS[name] = Command(summary, handler, [*(flags_of(function) if function else ()), *flags_of(handler)])
        return handler

    return register


def commands_by_job() -> str:
    lines = []
    for job, names in JOBS.items():
        lines += [f"{job}:", *(f"  {name:<12}{COMMANDS[name].summary}" for name in names.split()), ""]
    return "\n".join(lines)


def add_commands(parser: argparse.ArgumentParser) -> None:
    """A flag that is not given is left out of what is parsed, so that its function's own default holds."""
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True, help="one of those below")
    for name, each in COMMANDS.items():
        # No abbreviations: a flag added later could make one ambiguous, and break a script that uses it.
        own = subparsers.add_parser(
            name,
            description=f"{each.summary[0].upper()}{each.summary[1:]}.",
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,
        )
        own.add_argument("--workspace", metavar="DIR", help=WORKSPACE_HELP)
        own.set_defaults(handler=each.handler)
        taken: set[str] = set()
        for declared in each.flags:
            spelling = declared.flag.name or f"--{declared.argument.replace('_', '-')}"
            # `run` takes ingest's flags, but has a --judge of its own.
            if spelling not in taken:
                own.add_argument(spelling, **_for_argparse(declared, is_positional=not spelling.startswith("-")))
                taken.add(spelling)


def _for_argparse(declared: Declared, is_positional: bool) -> dict[str, Any]:
    flag, default = declared.flag, declared.default
    is_required = default is inspect.Parameter.empty
    settings: dict[str, Any] = {"help": _help(declared)}
    if not is_positional:
        settings |= {"dest": declared.argument, "required": is_required}
    if isinstance(default, bool):
        return {**settings, "action": "store_false" if default else "store_true"}
    settings |= {"metavar": flag.metavar, "choices": flag.choices, "type": _converter(flag)}
    if flag.takes_many:
        settings["nargs"] = "+"
    elif flag.bare is not None:
        settings |= {"nargs": "?", "const": flag.bare}
    elif is_positional and not is_required:
        settings |= {"nargs": "?", "default": None}
    if flag.repeats:
        settings["action"] = "extend" if flag.takes_many else "append"
    return settings


def _help(declared: Declared) -> str:
    text, default = declared.flag.help.replace("%", "%%"), declared.default
    if declared.flag.repeats:
        return f"{text}; repeatable"
    is_worth_showing = isinstance(default, str | int | float) and not isinstance(default, bool)
    return f"{text} (default {default})" if is_worth_showing else text


def _converter(flag: Flag) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        try:
            return flag.parse(text) if flag.parse else text
        except Invalid as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert
