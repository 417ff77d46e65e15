"""One function per command. Each returns frozen records and prints nothing; progress goes to the logger `judgelake`.

They import what they need when called, so that importing this package costs nothing.
"""

from judgelake.api.curation import annotate, export, filter_easy, generate, grow, pairs, sample, tournament
from judgelake.api.improving import diff, drift, improve, probe, restore
from judgelake.api.pipeline import Result, demo, evaluate
from judgelake.api.results import answer, gate, report, sql
from judgelake.api.serving import load_judge, serve
from judgelake.api.stages import build, check, dry_run, ingest, judge
from judgelake.api.upkeep import compact, copy_preset, env, presets, reparse, retract, status

__all__ = [
    "Result",
    "annotate",
    "answer",
    "build",
    "check",
    "compact",
    "copy_preset",
    "demo",
    "diff",
    "drift",
    "dry_run",
    "env",
    "evaluate",
    "export",
    "filter_easy",
    "gate",
    "generate",
    "grow",
    "improve",
    "ingest",
    "judge",
    "load_judge",
    "pairs",
    "presets",
    "probe",
    "reparse",
    "report",
    "restore",
    "retract",
    "sample",
    "serve",
    "sql",
    "status",
    "tournament",
]
