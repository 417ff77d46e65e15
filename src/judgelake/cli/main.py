"""The `judgelake` command."""

import argparse
import atexit
import errno
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from judgelake.cli.commands import curation, improving, pipeline, results, upkeep  # noqa: F401 (they register)
from judgelake.cli.registry import WORKSPACE_HELP, add_commands, commands_by_job
from judgelake.errors import JudgelakeError
from judgelake.system.environment import keep_quiet
from judgelake.wording.notes import LOG, Stderr, say
from judgelake.workspace import Workspace


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"judgelake {version('judgelake')}")
        parser.exit()


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="judgelake",
        description="Which judge can I trust on my data, how sure is that, and what does it cost?",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "--version", action=_Version, nargs=0, dest="show_version", default=argparse.SUPPRESS, help="print the version"
    )
    parser.add_argument("--workspace", metavar="DIR", help=WORKSPACE_HELP)
    add_commands(parser)
    parser.epilog = (
        f"{commands_by_job()}\n`judgelake COMMAND --help` explains one command.\n"
        "Exit codes: 0 success, 1 work or a check failed, 2 bad input."
    )
    return parser


def main(argv: Sequence[str] | None = None, native: bool = False) -> int:
    """`native` is for a job that Ray runs, whose default workspace is the checkout's."""
    given = vars(make_parser().parse_args(argv))
    handler, folder = given.pop("handler"), given.pop("workspace")
    keep_quiet()
    # At exit, Python would spend most of a second looking for garbage among the libraries' objects.
    atexit.register(gc.freeze)
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")
    with _progress_on_stderr(), _signals_as_interrupts(), _errors_naming_flags():
        return _exit_code_of(lambda: handler(workspace=Workspace.locate(folder, native=native), **given))


@contextmanager
def _progress_on_stderr() -> Iterator[None]:
    handler, level, propagates = logging.StreamHandler(Stderr()), LOG.level, LOG.propagate
    LOG.addHandler(handler)
    LOG.setLevel(logging.INFO)
    LOG.propagate = False
    try:
        yield
    finally:
        LOG.removeHandler(handler)
        LOG.setLevel(level)
        LOG.propagate = propagates


@contextmanager
def _errors_naming_flags() -> Iterator[None]:
    JudgelakeError.names_flags = True
    try:
        yield
    finally:
        JudgelakeError.names_flags = False


@contextmanager
def _signals_as_interrupts() -> Iterator[None]:
    """A hang-up or a polite kill then unwinds as Ctrl-C does, releasing whatever is held."""
    with ExitStack() as stack:
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:
                with suppress(ValueError):  # Only the main thread can handle signals.
                    signal.signal(number, signal.default_int_handler)
                    stack.callback(signal.signal, number, signal.SIG_DFL)
        yield


def _exit_code_of(command: Callable[[], int | None]) -> int:
    """Run a command, turning the failures that a user can act on into one message."""
    code = 0
    try:
        code = command() or 0
        sys.stdout.flush()
        return code
    except JudgelakeError as error:
        say(f"error: {error}")
        return error.exit_code
    except BrokenPipeError:
        # The reader of stdout left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return code
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        cure = ". Free some space for the workspace and for TMPDIR, then run this again." if is_full else ""
        say(f"error: {error}{cure}")
        return 1
    except (KeyboardInterrupt, Exception) as error:
        # DuckDB turns Ctrl-C into an error of its own.
        if not any(isinstance(link, KeyboardInterrupt) for link in (error, error.__cause__, error.__context__)):
            raise
        say("Interrupted.")
        return 130


if __name__ == "__main__":
    sys.exit(main())
