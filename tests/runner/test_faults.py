"""Whole commands under faults: interruptions, closed pipes, input past a limit, and odd names."""

import os
import resource
import signal
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from judgelake import Warehouse, api
from tests.support.chaos import survive
from tests.support.project import BIN, Project, text_pairs, verdict_rows, wait_until


def test_a_whole_run_survives_faults_and_interruptions(project, server, executor):
    survive(project, server, executor, seed=0, pairs=50, interruptions=4 if executor == "inline" else 2)


def test_a_closed_pipe_loses_nothing_and_a_kill_leaves_no_folder(project, server, tmp_path):
    project.load("d", pairs=text_pairs(100))
    project.configure({"j": server.judge()})
    server.delay, variables = 0.1, {**os.environ, "TMPDIR": str(project.write("temporary/kept", "").parent)}
    killed = project.spawn("judge", "--samples", 9, env=variables)
    wait_until(lambda: server.seen)
    assert len(list((tmp_path / "temporary").iterdir())) > 1
    os.killpg(killed.pid, signal.SIGKILL)
    killed.communicate()
    wait_until(lambda: len(list((tmp_path / "temporary").iterdir())) == 1)
    assert not api.status(project.root).is_spend_complete

    process = project.spawn("judge", env=variables)
    process.stdout.close()
    assert process.wait() == 0 and project.count("lake.judgments where status = 'ok' and sample = 0") == 200


def test_when_ray_cannot_start_one_line_says_what_to_do(project, server):
    project.load("d", pairs=text_pairs(1))
    project.configure({"j": server.judge()})
    variables = {**os.environ, "RAY_TMPDIR": "/dev/null", "TMPDIR": str(project.write("t/kept", "").parent)}
    broken = project.write("broken/ray/__init__.py", RAY_THAT_FAILS).parents[1]
    process = project.spawn("judge", "--executor", "ray", env={**variables, "PYTHONPATH": str(broken)})
    output = process.communicate()[0]
    assert process.returncode == 1 and "Traceback" not in output and "--executor inline" in output
    assert output.count("starting") > 1 and not server.seen


RAY_THAT_FAILS = """
def is_initialized():
    return False

def shutdown():
    pass

def init(*_, **__):
    print("starting", flush=True)
    raise RuntimeError("The current node timed out during startup.")
"""


@pytest.mark.parametrize("name", ["line.jsonl", "cell.parquet"])
def test_input_past_the_limit_is_refused_in_little_memory(project, name):
    path = project.folder / name
    if name == "line.jsonl":
        with path.open("w") as file:
            file.writelines(['{"prompt": "', *["x" * 2**20] * 600])
    else:
        pq.write_table(
            pa.table({"prompt": ["x" * 300 * 2**20], "chosen": ["a"], "rejected": ["b"]}), path, compression="zstd"
        )
    process = project.spawn("ingest", path)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    path.unlink()
    assert os.waitstatus_to_exitcode(status) == 2 and "128 MB" in output
    # A child starts with its parent's figure.
    assert usage.ru_maxrss <= max(2 * 2**20, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def test_odd_paths_and_names_and_a_damaged_build(tmp_path):
    project = Project(tmp_path / "$HOME a?b c's [1]")
    pairs = [{**pair, "task": f"task {n}"} for n, pair in enumerate(text_pairs(500))]
    tabbed = text_pairs(30, task="a\vb\x1b[2J")
    project.load(
        "many", pairs=pairs, verdicts=[v for p in pairs for j in range(11) for v in verdict_rows(j, p, "A", "A")]
    )
    project.load(
        "tab", pairs=tabbed, verdicts=[v for p in tabbed for v in verdict_rows("j\vk", p, p["label"], p["label"])]
    )
    assert "\x1b" not in project("answer", "--dataset", "tab").out
    project("report", project.folder / "report.html")
    assert "task 499" in (project.folder / "report.html").read_text()

    assert "Rename the folder" in Project(tmp_path / "a?b\\c")("status", code=2).err
    built = Warehouse(project.root).folder
    (built / "mart_standings.parquet").write_bytes(b"")
    assert "PASS" in project("gate", "--dataset", "tab", "--judge", "j\vk", "--min-accuracy", 0.9).out
    assert Warehouse(project.root).folder != built


def test_a_read_only_workspace_has_a_status(project):
    project.load("d", pairs=text_pairs(2))
    project("judge", "--judge", "longer")
    subprocess.run(["chmod", "-R", "a-w", project.root], check=True)
    # Root would write all the same.
    plain = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
    done = subprocess.run(
        [*plain, BIN / "judgelake", "--workspace", project.root, "status"], capture_output=True, text=True
    )
    subprocess.run(["chmod", "-R", "u+w", project.root], check=True)
    assert done.returncode == 0 and "finished" in done.stdout, done.stderr
