"""Ingesting a trainer's log, at two sizes: python -m benchmarks.logs [ROLLOUTS]"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import judgelake

STEPS, GROUP = 100, 8


def write_log(folder: Path, rollouts: int) -> None:
    folder.mkdir()
    for step in range(1, STEPS + 1):
        with (folder / f"{step}.jsonl").open("w") as file:
            for number in range(rollouts // STEPS):
                prompt, output = f"Question {step}-{number // GROUP}?", f"Let me see. It is {number % 5}. " * 8
                print(json.dumps({"input": prompt, "output": output, "score": number % 2, "step": step}), file=file)


def main() -> None:
    most = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    for rollouts in (most // 10, most):
        with tempfile.TemporaryDirectory() as name:
            write_log(Path(name, "log"), rollouts)
            print(
                f"{rollouts:,} rollouts: {judgelake(Path(name, 'workspace'), 'ingest', Path(name, 'log'))}", flush=True
            )


if __name__ == "__main__":
    main()
