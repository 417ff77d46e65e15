"""`dbt build` on a workspace, in a process of its own."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

from judgelake.errors import JudgelakeError
from judgelake.lake import locks
from judgelake.system import scratch
from judgelake.system.environment import keep_quiet
from judgelake.warehouse import project
from judgelake.warehouse.project import CHANGED, FULL, SCRATCH_VARIABLE
from judgelake.warehouse.reader import Warehouse
from judgelake.wording.notes import say
from judgelake.workspace import VARIABLE, Workspace

_LEAST_ROOM = 8 * 2**20
_USUAL = ("--exclude-resource-type", "unit_test")
_TRACEBACK = re.compile(r"( *)Traceback \(most recent.*\n(?:\1 +.*\n)*")


@contextmanager
def prepared(workspace: Workspace, extra: Sequence[str] = _USUAL) -> Iterator["Builder"]:
    with ExitStack() as stack:
        yield Builder(workspace, extra, stack)


class Builder:
    def __init__(self, workspace: Workspace, extra: Sequence[str], stack: ExitStack) -> None:
        self._workspace, self._extra, self._stack = workspace, extra, stack
        self._folder = workspace.warehouse / "dbt"
        self._models = project.own_models(workspace)
        self._started: tuple[subprocess.Popen[bytes], Path] | None = None

    def start(self) -> tuple[subprocess.Popen[bytes], Path]:
        """dbt takes seconds to load and to read its project, which it can do while other work goes on."""
        if self._started is None:
            own = self._stack.enter_context(scratch.folder())
            with (own / "output").open("wb") as output:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "judgelake.warehouse.dbt_process", *self._arguments(own)],
                    env=self._variables(own),
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=output,
                    bufsize=0,
                )
            self._stack.enter_context(process)
            self._stack.callback(process.kill)
            self._started = process, own
        return self._started

    def build(self, meanwhile: Callable[[], object] = lambda: None, full: bool = False) -> Warehouse:
        """Unless `full`, datasets that have not changed are taken over from the last build."""
        say("Building facts and marts with dbt.")
        self._workspace.save_settings()
        process, own = self.start()
        self._workspace.verify_lake()
        self._folder.mkdir(parents=True, exist_ok=True)
        with (
            filelock.FileLock(self._folder / "lock"),
            _emptied(self._scratch(own)),
            locks.reading(self._workspace.lake),
        ):
            try:
                _give_the_word(process, FULL if full else CHANGED)
                meanwhile()
                if process.wait():
                    _check_room(self._folder, own)
            finally:
                process.kill()
            if (own / "dbt.log").exists():
                shutil.copyfile(own / "dbt.log", self._folder / "dbt.log")
        if process.returncode:
            output = (own / "output").read_text(errors="replace").strip()
            output = _TRACEBACK.sub("", output)[-4000:]
            output = output.replace(f"models/{project.OWN}/", "models/")
            raise JudgelakeError(
                f"the build failed, and the last good one stays in place.\n{output}\nSee {self._folder / 'dbt.log'}."
            )
        say(f"Published in {self._workspace.warehouse}.")
        return Warehouse(self._workspace)

    def _arguments(self, own: Path) -> list[str]:
        folder = project.assemble(self._models, own / "project") if self._models else project.PROJECT
        return [str(folder), str(own), project.project_state(self._models), *self._extra]

    def _variables(self, own: Path) -> dict[str, str]:
        keep_quiet()
        # The user's DBT_* variables belong to other projects.
        return {
            **{name: value for name, value in os.environ.items() if not name.startswith("DBT_")},
            VARIABLE: str(self._workspace.root),
            # The process ends without tidying up, which this helper of Python's does for it, with a complaint.
            "PYTHONWARNINGS": "ignore::UserWarning:multiprocessing.resource_tracker",
            # The matrices are small, and idle threads would spin on the cores that DuckDB needs.
            "OPENBLAS_NUM_THREADS": "1",
            SCRATCH_VARIABLE: str(self._scratch(own)),
        }

    def _scratch(self, own: Path) -> Path:
        """Beside the warehouse, where there is room. DuckDB cannot open a database under a name with these marks."""
        return (own if set("?\\") & set(str(self._folder)) else self._folder) / "scratch"


def _check_room(*folders: Path) -> None:
    """On a full disk DuckDB reports only the damage that follows."""
    for folder in folders:
        if shutil.disk_usage(folder).free < _LEAST_ROOM:
            raise JudgelakeError(
                f"the build failed, since the disk that holds {folder} is full. The last good build stays in place."
            )


def _give_the_word(process: subprocess.Popen[bytes], word: str) -> None:
    # If dbt has already failed, its exit code says so.
    with suppress(BrokenPipeError):
        if process.stdin:
            process.stdin.write(f"{word}\n".encode())


@contextmanager
def _emptied(folder: Path) -> Iterator[None]:
    shutil.rmtree(folder, ignore_errors=True)
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)
