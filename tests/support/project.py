"""A workspace driven as a user drives it."""

import csv
import io
import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import PIL.Image
import pytest

from judgelake import Warehouse
from judgelake.cli.main import main
from judgelake.lake.current import fetch, snapshot
from judgelake.rating.criteria import questions_for
from judgelake.rating.queue import Queue
from judgelake.workspace import Workspace

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent


@dataclass
class Result:
    code: int
    out: str
    err: str


class Project:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.root = self.folder / "workspace"

    def __call__(self, *arguments, code=0):
        """Run a command in this process, and insist on its exit code unless that is None."""
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err):
            try:
                ended = main(["--workspace", str(self.root), *map(str, arguments)])
            except SystemExit as stop:
                ended = stop.code
        assert code in (ended, None), err.getvalue() + out.getvalue()
        return Result(ended, out.getvalue(), err.getvalue())

    def spawn(self, *arguments, **options):
        command = [BIN / "judgelake", "--workspace", self.root, *map(str, arguments)]
        piped = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
        # A shell's background job ignores Ctrl-C, and its children would too.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return subprocess.Popen(command, **{**piped, **options})
        finally:
            signal.signal(signal.SIGINT, before)

    def write(self, name, content):
        """Text, bytes, a JSON document, or rows as CSV or JSON Lines."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        elif path.suffix == ".csv":
            with path.open("w", newline="", encoding="utf-8") as file:
                writer = csv.DictWriter(file, list({key: None for row in content for key in row}))
                writer.writeheader()
                writer.writerows(content)
        elif path.suffix == ".jsonl":
            path.write_text("".join(json.dumps(row) + "\n" for row in content))
        else:
            path.write_text(json.dumps(content))
        return path

    def load(self, dataset, *flags, **files):
        paths = [self.write(f"{dataset}/{name}.jsonl", rows) for name, rows in files.items()]
        return self("ingest", *paths, "--dataset", dataset, *flags)

    def configure(self, judges=None, text=""):
        for name, settings in (judges or {}).items():
            text += f"\n[judges.{json.dumps(name)}]\n"
            text += "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
        self.write("workspace/judgelake.toml", text)

    @property
    def workspace(self):
        return Workspace(self.root)

    def lake(self, query, *parameters):
        with snapshot(self.workspace.lake) as con:
            return fetch(con, query, parameters or None)

    def count(self, rows):
        return self.lake(f"select count(*) as n from {rows}")[0]["n"]

    def files(self):
        return sorted(path for path in (self.root / "lake").rglob("*") if path.is_file() and "locks" not in path.parts)

    def mart(self, name, **equal):
        conditions = "".join(f" and {column} is not distinct from ${column}" for column in equal)
        return Warehouse(self.root).sql(f"from {name} where true{conditions} order by all", equal or None)

    def one(self, name, **equal):
        rows = self.mart(name, **equal)
        assert len(rows) == 1, rows
        return next(rows.itertuples(index=False))


def shared_data(name):
    path = Path(os.environ.get("JUDGELAKE_TEST_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        unavailable(f"the public data {Path(name).parts[0]} is not under JUDGELAKE_TEST_DATA")
    return path


def unavailable(reason):
    """A skip on a developer's machine, and a failure in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def picture(colour="red", kind="PNG", size=(32, 24), mode="RGB", **options):
    encoded = io.BytesIO()
    PIL.Image.new(mode, size, colour).save(encoded, kind, **options)
    return encoded.getvalue()


def text_pairs(count, start=0, **extra):
    """Pairs whose better response says "good", on a seeded side."""
    rows = []
    for number in range(start, start + count):
        label = random.Random(number).choice("AB")
        sides = [f"good answer {number}", f"poor answer {number}"][:: 1 if label == "A" else -1]
        row = {"id": f"p{number}", "prompt": f"question {number}", "response_a": sides[0], "response_b": sides[1]}
        rows.append({**row, "label": label, **extra})
    return rows


def verdict_rows(judge, pair, forward, reverse, sample=0, **extra):
    """Rows for a judge that prefers these sides of the pair itself, written as they were displayed."""
    turned = {"A": "B", "B": "A"}
    return [
        {"pair_id": pair["id"], "judge": judge, "order": order, "sample": sample, "verdict": verdict, **extra}
        for order, verdict in (("forward", forward), ("reverse", turned.get(reverse, reverse)))
    ]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def is_listening(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def rate_all(project, dataset, rater, choice_for, most=None):
    """Answer what the rating page would serve, in its order."""
    queue, rated = Queue(project.workspace.lake, dataset, False, questions_for(project.workspace, dataset, None)), []
    while len(rated) != most and (upcoming := queue.progress(rater, 1).upcoming):
        queue.rate(rater, upcoming[0].key, upcoming[0].shown, choice_for(upcoming[0]))
        rated.append(upcoming[0])
    return rated
