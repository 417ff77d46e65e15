"""A build of 20,000 responses with 30 criteria and two graders: python -m benchmarks.rubrics"""

import tempfile
from pathlib import Path

import duckdb

from benchmarks.measuring import judgelake

RESPONSES, CRITERIA, GENERATORS = 20_000, 30, 4
_CELLS = f"range({RESPONSES}) as responses(n), range({CRITERIA}) as criteria(c)"
_PASSES = "hash(n, c) % 100 < 50 + c"
FILES = {
    "candidates": f"""
        select 'r' || n as id, 'question ' || n // {GENERATORS} as prompt, 'answer ' || n as response,
            'model-' || n % {GENERATORS} as generator from range({RESPONSES}) as responses(n)""",
    "ratings": f"""
        select 'r' || n as response_id, 'rater' as rater, 'criterion-' || c as criterion,
            if({_PASSES}, 'pass', 'fail') as rating from {_CELLS}""",
    "scores": f"""
        select 'r' || n as response_id, 'grader-' || g as judge, 'criterion-' || c as criterion,
            (({_PASSES}) = (hash(n, c, g) % 100 < 80 + 5 * g))::int as score from {_CELLS}, range(2) as graders(g)""",
}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind, query in FILES.items():
            duckdb.execute(f"copy ({query}) to '{folder / kind}.parquet'")
        judgelake(folder / "workspace", "ingest", *(folder / f"{kind}.parquet" for kind in FILES))
        judgelake(folder / "warm", "build")
        empty, full = (judgelake(folder / each, "build") for each in ("empty", "workspace"))
        print(f"empty build {empty}; build {full}; ratio {full.seconds / empty.seconds:.1f}")
        print(f"check and answer: {judgelake(folder / 'workspace', 'answer')}")


if __name__ == "__main__":
    main()
