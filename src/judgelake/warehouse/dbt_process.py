"""The process in which dbt runs. It reads the project at once, and builds when a line comes on stdin."""

import gc
import os
import shutil
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from judgelake.errors import JudgelakeError
from judgelake.warehouse import builds
from judgelake.warehouse.project import CHANGED, PROJECT, installed_state, parse_cache
from judgelake.workspace import Workspace


def main(project: str, folder: str, state: str, extra: Sequence[str]) -> int:
    # dbt makes millions of objects and frees few, so looking for garbage is a large part of its time.
    gc.disable()
    from dbt.cli.main import dbtRunner

    from judgelake.warehouse import inputs, needs
    from judgelake.warehouse.dbt_plugin import Plugin

    flags = [
        *("--project-dir", project, "--profiles-dir", project, "--target-path", f"{folder}/target"),
        *("--log-path", folder, "--log-level-file", "info"),
        *("--quiet", "--no-use-colors", "--no-version-check", "--no-write-json"),
    ]
    # An owner's model may read any other, across all datasets.
    is_as_installed = Path(project) == PROJECT
    with _shared_parse(Path(folder, "target", "partial_parse.msgpack"), is_as_installed):
        parsed = dbtRunner().invoke(["parse", *flags])
    if not parsed.success or not (word := sys.stdin.readline().strip()):
        return 1
    gc.freeze()
    gc.enable()
    gc.set_threshold(200_000, 50, 50)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()

    may_reuse = is_as_installed and word == CHANGED
    Plugin.inputs = inputs.gather(Workspace.locate(), state, may_reuse)
    if Plugin.inputs.kept and Plugin.inputs.previous:
        builds.hold(Plugin.inputs.previous)
    if word == CHANGED:
        Plugin.idle_models = needs.idle_models(parsed.result.nodes, Plugin.inputs.unmet_needs())
    # The hook that publishes a build runs these tests.
    left_out = ["--exclude", "test_name:is_sound", *(node.name for node in Plugin.idle_models)]
    return int(not dbtRunner(manifest=parsed.result).invoke(["build", *flags, *left_out, *extra]).success)


@contextmanager
def _shared_parse(own: Path, is_shared: bool) -> Iterator[None]:
    """dbt's record of the parsed project serves every workspace. Without it, parsing only takes longer."""
    shared = parse_cache() / installed_state()
    own.parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):
        shutil.copy2(shared, own)
    yield
    with suppress(OSError):
        if is_shared and not (shared.exists() and shared.stat().st_mtime == own.stat().st_mtime):
            shutil.rmtree(shared.parent, ignore_errors=True)
            shared.parent.mkdir(parents=True, exist_ok=True)
            Path(shutil.copy2(own, f"{shared}.{os.getpid()}")).replace(shared)


def _end_with_the_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    try:
        code = main(sys.argv[1], sys.argv[2], sys.argv[3], sys.argv[4:])
    except JudgelakeError as error:
        print(error)
        code = 1
    sys.stdout.flush()
    os._exit(code)
