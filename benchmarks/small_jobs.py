"""`run` on 200 text pairs, beside an earlier commit: python -m benchmarks.small_jobs [COMMIT]

Each turn has a new workspace, and a loopback server that answers at once. The floor is `check` on an empty lake, which
loads and runs dbt and Great Expectations with no row to read.
"""

import argparse
import compileall
import site
import subprocess
import sys
import tempfile
import venv
from contextlib import chdir
from pathlib import Path
from statistics import median

from benchmarks.measuring import BIN, measure
from tests.support.project import ROOT, Project, text_pairs
from tests.support.servers import Server

TURNS = 5


def installed(commit: str, folder: Path) -> Path:
    """That commit's command, in an environment of its own that borrows this one's dependencies."""
    venv.create(folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--quiet", "--no-deps"]
    subprocess.run([*pip, "--compile", f"git+file://{ROOT}@{commit}"], check=True, capture_output=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    return folder / "bin/judgelake"


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("commit", nargs="?", default="782e419")
    commit, server = parser.parse_args().commit, Server()
    # An installed package has its bytecode, as the earlier commit will.
    for folder in (".", "ingest", "expectations", "dashboards", "ray_jobs"):
        compileall.compile_dir(ROOT / "src/judgelake" / folder, quiet=1)
    # Away from the checkout, whose folders the earlier commit would take for its own.
    with tempfile.TemporaryDirectory() as name, chdir(name):
        commands = {commit: installed(commit, Path(name, "earlier")), "now": BIN / "judgelake"}
        times: dict[tuple[str, str], list[float]] = {}
        floors = []
        for turn in range(TURNS):
            for version, command in commands.items():
                project = Project(Path(name, f"{version}-{turn}"))
                project.configure({"judge": server.judge(price_per_call=0.01)})
                pairs = project.write("pairs.jsonl", text_pairs(200))
                for step in ("run", "rerun"):
                    took = measure(command, "--workspace", project.root, "run", pairs, children=False)
                    times.setdefault((step, version), []).append(round(took.seconds, 1))
            floor = measure(commands["now"], "--workspace", f"empty-{turn}", "check", children=False)
            floors.append(round(floor.seconds, 1))
    for step in ("run", "rerun"):
        before, now = times[step, commit], times[step, "now"]
        print(f"{step}: {before} s at {commit}, {now} s now; ratio of the medians {median(now) / median(before):.2f}")
    print(f"floor: {floors} s; {median(floors) / median(times['run', commit]):.2f} of a run at {commit}")


if __name__ == "__main__":
    main()
