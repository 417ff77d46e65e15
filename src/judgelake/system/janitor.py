"""A script that waits for judgelake to end, however it does, and then clears away what it was told of."""

import json
import os
import shutil
import sys
import time
from contextlib import suppress


def end(pid: int, started: float) -> None:
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.create_time() == started:
            for member in (process, *process.children(recursive=True)):
                member.kill()


def main() -> None:
    chores = [json.loads(line) for line in sys.stdin]
    folders = [chore["folder"] for chore in chores if os.path.exists(chore.get("folder", ""))]
    if folders:
        time.sleep(2)  # The process was killed. Its workers may still be saving replies.
    for chore in chores:
        if "pid" in chore:
            end(**chore)
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
