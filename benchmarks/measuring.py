"""Timing a command, with the peak memory of it and its children."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_gb: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_gb:.2f} GB"


def measure(*command: object, children: bool = True) -> Measured:
    with tempfile.TemporaryFile("w+") as output:
        started, peak = time.monotonic(), 0
        process = psutil.Popen([str(part) for part in command], stdout=output, stderr=output)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *(process.children(recursive=True) if children else ())]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                process.wait(0.2)
        output.seek(0)
        if process.returncode:
            raise SystemExit(output.read()[-3000:])
        return Measured(time.monotonic() - started, peak / 2**30)


def judgelake(workspace: Path, *arguments: object, children: bool = True) -> Measured:
    return measure(BIN / "judgelake", "--workspace", workspace, *arguments, children=children)
