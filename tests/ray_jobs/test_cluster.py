"""Native tools, two nodes, and object storage."""

import os
import secrets
import subprocess
import tempfile
from pathlib import Path

import boto3
import psutil
import pytest

from judgelake import read_mart
from judgelake.lake import locks
from tests.support.processes import kill_tree, ray_node, web_app
from tests.support.project import BIN, ROOT, Project, free_port, picture, text_pairs, wait_until


def test_ray_job_submit_and_bare_dbt_build(ray_head, on_ray, server):
    project = Project(ray_head.workspace_parent)
    project.load("d", pairs=text_pairs(5))
    project.configure({"j": server.judge()}, "[labels]\nmin_raters = 1\n")
    rated = {**text_pairs(1, 5)[0], "label": None}
    project.load(
        "d",
        more=[rated],
        ratings=[{"pair_id": "p5", "rater": "r", "rating": 6 if "good" in rated["response_a"] else 1}],
    )
    variables = {**os.environ, "RAY_ADDRESS": ray_head.jobs_url, "JUDGELAKE_WORKSPACE": str(project.root)}
    job = subprocess.run(
        [BIN / "ray", "job", "submit", "ray_jobs/judge_all.py"], cwd=ROOT, env=variables, capture_output=True, text=True
    )
    assert job.returncode == 0 and len(server.seen) == 12, job.stdout + job.stderr

    # The one build that also runs dbt's unit tests. It finds min_raters in the lake alone.
    (project.root / "judgelake.toml").unlink()
    variables |= {"DBT_TARGET_PATH": str(project.folder / "target"), "DBT_LOG_PATH": str(project.folder / "logs")}
    build = subprocess.run(
        [BIN / "dbt", "build"], cwd=ROOT / "dbt_project", env=variables, capture_output=True, text=True
    )
    assert build.returncode == 0 and "unit_test" in build.stdout, build.stdout[-5000:]
    board = read_mart("mart_standings", project.root).query("scope == 'all' and basis == 'strict'")
    assert list(board[["judge", "accuracy", "pairs"]].itertuples(index=False)) == [("j", 1, 6)]


def test_env_leads_ray_to_its_token_from_a_new_home(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project.folder))
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("JUDGELAKE_WORKSPACE", str(project.root))
    monkeypatch.delenv("RAY_AUTH_TOKEN")
    script = """eval "$(judgelake env)"; ray get-auth-token --generate; echo
        eval "$(judgelake env)"; HOME=$JUDGELAKE_RAY_HOME ray get-auth-token"""
    done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True)
    made, found = done.stdout.split()
    assert made == found and done.stderr.count("Ray has no token yet") == 1


def test_a_run_on_two_nodes_survives_losing_one(project, server):
    project.load("d", pairs=text_pairs(300))
    project.configure({"j": server.judge(concurrency=16)})
    server.delay = 0.2
    clustered, port = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"}, free_port()
    address = f"127.0.0.2:{port}"
    with tempfile.TemporaryDirectory(prefix="jl-", dir="/tmp", ignore_cleanup_errors=True) as name:
        head = ["--head", "--port", port, "--include-dashboard", "false", "--temp-dir", f"{name}/ray"]
        with (
            ray_node(Path(name, "head"), "127.0.0.2", *head, **clustered) as first,
            ray_node(Path(name, "second"), "127.0.0.3", "--address", address, **clustered) as second,
        ):
            run = project.spawn("judge", env={**os.environ, "RAY_ADDRESS": address})
            wait_until(lambda: len(server.seen) > 250 or run.poll() is not None)
            workers = [
                [child for child in psutil.Process(node.pid).children(True) if child.name().startswith("ray::Worker")]
                for node in (first, second)
            ]
            assert list(map(len, workers)) == [1, 1]
            kill_tree(second)
            output = run.communicate()[0]
    assert run.returncode == 0, output
    assert project.count("lake.judgments where status = 'ok'") == 600 < len(server.seen) < 750


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    port, name = free_port(), f"lake-{secrets.token_hex(4)}"
    with web_app([BIN / "moto_server", "-H", "127.0.0.1", "-p", port], tmp_path / "moto.log", port) as url:
        variables = {
            "ENDPOINT_URL": url,
            "ACCESS_KEY_ID": "id",
            "SECRET_ACCESS_KEY": "s3-secret",
            "DEFAULT_REGION": "us-east-1",
        }
        for key, value in variables.items():
            monkeypatch.setenv(f"AWS_{key}", value)
        boto3.client("s3").create_bucket(Bucket=name)
        yield f"s3://{name}/team"


def test_every_stage_works_on_s3(project, server, bucket, monkeypatch):
    # A Ray of its own, which inherits the storage's address. This is also the test of starting one.
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    project.configure({"j": server.judge()}, f'lake = "{bucket}"\n')
    project.write("dot.png", picture())
    run = project.spawn("run", project.write("pairs.csv", text_pairs(6, prompt_image="dot.png")))
    output = run.communicate()[0]
    assert run.returncode == 0 and "100.0%" in output, output
    assert [len(seen.images) for seen in server.seen] == [1] * 12 and not (project.root / "lake").exists()

    project("ingest", project.write("pairs.csv", text_pairs(7, prompt_image="dot.png")))
    assert "Merged" in project("compact").err and project.count("lake.judgments") == 12
    with locks.hold_changes(project.workspace.lake):
        assert "is running" in project("compact", code=1).err
    exported = project("env").out
    assert "AWS_ENDPOINT_URL" in exported and "s3-secret" not in exported
    assert "finished" in project("status").out
