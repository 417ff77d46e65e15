"""The driver's memory while it plans and dispatches a million calls: python -m benchmarks.planning"""

import tempfile
from pathlib import Path

from benchmarks.measuring import judgelake
from benchmarks.scale import load_pairs

PAIRS, SAMPLES = 100_000, 5


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        workspace = Path(name, "workspace")
        load_pairs(workspace, PAIRS)
        run = judgelake(workspace, "judge", "--judge", "random", "--samples", SAMPLES, children=False)
        print(f"{2 * PAIRS * SAMPLES:,} calls of a baseline: {run} in the driver")


if __name__ == "__main__":
    main()
