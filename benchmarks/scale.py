"""Build, check, ingest and page times on a large lake: python -m benchmarks.scale MILLIONS FOLDER"""

import argparse
import itertools
import shutil
import time
from pathlib import Path

import duckdb

from benchmarks.measuring import judgelake
from judgelake.lake.current import append_query, snapshot
from judgelake.lake.schema import CALLS, JUDGES, JUDGMENTS
from judgelake.workspace import Workspace

JUDGE_COUNT, SAMPLES = 20, 5
# One kilobyte: a part that differs, and prose that compresses.
REPLY = "repeat(md5(call_id::text), 4) || repeat('The first response follows the request more closely. ', 17)"
HAND_WRITTEN = """
    with newest as (
        from read_parquet($lake || '/judgments/*.parquet')
        qualify row_number() over (
            partition by dataset, pair_id, judge, judge_version, shown_order, sample, criterion
            order by run desc, seq desc) = 1
    )
    select task, judge, avg(coalesce((verdict = label) = (shown_order = 'forward'), false)::int) from newest
    join read_parquet($lake || '/pairs/*.parquet') using (dataset, pair_id)
    join read_parquet($lake || '/prompts/*.parquet') using (dataset, prompt_id) group by all"""


def readings(pairs: int, judges: range) -> str:
    return f"""
        select 'p' || pair as pair_id, 'judge-' || number as judge, ['forward', 'reverse'][turned + 1] as shown_order,
            sample, ((number * {pairs} + pair) * 2 + turned) * {SAMPLES} + sample as call_id,
            hash(call_id) % 100 < 60 + number as is_right,
            if(hash(call_id, 1) % 50 = 0, null, if((pair % 2 = turned) = is_right, 'A', 'B')) as verdict,
            0.5 + hash(call_id, 2) % 10 / 20 as confidence, (number + 1) / 10000 as cost_usd
        from (
            select n // {pairs * 2 * SAMPLES} as number, n // {2 * SAMPLES} % {pairs} as pair,
                n // {SAMPLES} % 2 as turned, n % {SAMPLES} as sample
            from range({judges.start * pairs * 2 * SAMPLES}, {judges.stop * pairs * 2 * SAMPLES}) as slots(n)
        )"""


def load_pairs(workspace: Path, pairs: int) -> None:
    file = workspace.parent / "pairs.parquet"
    duckdb.execute(f"""
        copy (
            select 'p' || n as id, 'task-' || n // 2 % 4 as task, 'question ' || n // 2 as prompt,
                'source-' || n % 7 as source,
                'a' || n || repeat(' word', (hash(n) % 90)::int) as response_a,
                'b' || n || repeat(' word', 45) as response_b,
                'model-' || n % 5 as model_a, 'model-' || n % 3 as model_b, ['A', 'B'][n % 2 + 1] as label
            from range({pairs}) as pairs(n)
        ) to '{file}'""")
    judgelake(workspace, "ingest", file, "--dataset", "big")


def make_lake(workspace: Path, pairs: int, reply: str) -> None:
    load_pairs(workspace, pairs)
    lake = Workspace(workspace).lake
    shared = (
        "'big' as dataset, 'v1' as judge_version, md5(call_id::text) as call_key, 'overall' as criterion, "
        "'call' as origin"
    )
    values = {
        JUDGMENTS: """if(verdict is null, 'unparseable', 'ok') as status,
            null as given_verdict, null as score_first, null as score_second, null as reader""",
        CALLS: f"""{reply} as reply, 'pairwise' as mode, 'ok' as outcome, 1.5 as latency_s,
            900 as input_tokens, 250 as output_tokens, false as input_truncated,
            null as cause, null as thinking, null as served_model, null as conversions,
            null as cache_read_tokens, null as cache_write_tokens, null as is_list_price, true as may_be_billed,
            null as is_batch, null as output_limit, null as most_usd, null as budget""",
    }
    # One judgment in twenty is written twice, so that there is something to deduplicate.
    for tables, which in (([JUDGMENTS], "hash(call_id, 3) % 20 = 0"), ([JUDGMENTS, CALLS], "true")):
        run = lake.next_run()
        with snapshot(lake) as con:
            for number, table in itertools.product(range(JUDGE_COUNT), tables):
                rows = readings(pairs, range(number, number + 1))
                append_query(con, lake, table, run, f"select *, {shared}, {values[table]} from ({rows}) where {which}")
        lake.mark(run, "benchmark")
    judge = {"judge_version": "v1", "kind": "openai", "mode": "pairwise", "settings": "{}", "criteria": "[]"}
    lake.commit("benchmark", {JUDGES: [{**judge, "judge": f"judge-{number}"} for number in range(JUDGE_COUNT)]})


def timed(query: str, parameters: object = None) -> float:
    started = time.monotonic()
    duckdb.connect().execute(query, parameters).fetchall()
    return time.monotonic() - started


def building(folder: Path, workspace: Path) -> None:
    reference = min(timed(HAND_WRITTEN, {"lake": str(workspace / "lake")}) for _ in range(2))
    for each in (workspace, folder / "empty"):
        shutil.rmtree(each / "warehouse", ignore_errors=True)
    empty, full = judgelake(folder / "empty", "build"), judgelake(workspace, "build")
    print(f"hand-written query {reference:.2f} s; empty build {empty}; build {full}")
    print(f"build ratio {(full.seconds - empty.seconds) / reference:.1f}")


def adding(folder: Path, workspace: Path) -> None:
    """Each run leaves one more small dataset in the lake."""
    name = f"small-{time.time_ns()}"
    (folder / "small.csv").write_text("id,prompt,chosen,rejected\n" + "".join(f"{n},q{n},aa,b\n" for n in range(200)))
    judgelake(workspace, "ingest", folder / "small.csv", "--dataset", name)
    judgelake(workspace, "judge", "--judge", "longer", "--dataset", name)
    print(f"build after adding a small dataset: {judgelake(workspace, 'build')}")


def many_judges(folder: Path) -> None:
    workspace, file = folder / "judges", folder / "judges.parquet"
    if not workspace.exists():
        load_pairs(workspace, 2000)
        columns = 'pair_id, judge, shown_order as "order", verdict, confidence, cost_usd'
        rows = readings(2000, range(200)).replace("60 + number", "60 + number / 10")
        duckdb.execute(f"copy (select {columns} from ({rows}) where sample = 0) to '{file}'")
        judgelake(workspace, "ingest", file, "--dataset", "big")
    print(f"build with 200 judges on 2,000 pairs: {judgelake(workspace, 'build', '--full')}")


def ingesting(folder: Path) -> None:
    file, workspace, pairs = folder / "verdicts.jsonl", folder / "ingest", 1_000_000 // (JUDGE_COUNT * 2 * SAMPLES)
    shutil.rmtree(workspace, ignore_errors=True)
    load_pairs(workspace, pairs)
    columns = f'pair_id, judge, shown_order as "order", sample, verdict, confidence, cost_usd, {REPLY} as reply'
    duckdb.execute(f"copy (select {columns} from ({readings(pairs, range(JUDGE_COUNT))})) to '{file}'")
    copy = timed(f"copy (from '{file}') to '{folder / 'copy.parquet'}'")
    (folder / "one.jsonl").write_text('{"pair_id": "p0", "judge": "one", "verdict": "A"}\n')
    start_up, full = (judgelake(workspace, "ingest", path, "--dataset", "big") for path in (folder / "one.jsonl", file))
    print(
        f"DuckDB copy {copy:.2f} s; ingest {full}; start-up {start_up}; "
        f"ratio {(full.seconds - start_up.seconds) / copy:.1f}"
    )


def drawing(workspace: Path) -> None:
    from playwright.sync_api import sync_playwright

    from tests.support.pages import PAGES, served, visit
    from tests.support.project import Project

    with served(Project(workspace.parent), "dashboard") as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for name in PAGES.split():
            visit(page, url, name)
            started = time.monotonic()
            visit(page, url, name)
            print(f"page {name} {time.monotonic() - started:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("millions", type=int)
    parser.add_argument("folder", type=Path, help="a scratch folder; a lake already in it is used again")
    parser.add_argument("--only", nargs="*", default=["build", "check", "pages", "added", "ingest", "judges"])
    parser.add_argument("--short-replies", action="store_true", help="to save disk; no build reads them")
    args = parser.parse_args()
    folder = args.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    workspace = folder / "workspace"
    if not workspace.exists():
        make_lake(
            workspace,
            args.millions * 1_000_000 // (JUDGE_COUNT * 2 * SAMPLES),
            "'[[A]]'" if args.short_replies else REPLY,
        )
    steps = {
        "build": lambda: building(folder, workspace),
        "check": lambda: print(f"check {judgelake(workspace, 'check')}"),
        "pages": lambda: drawing(workspace),
        "added": lambda: adding(folder, workspace),
        "ingest": lambda: ingesting(folder),
        "judges": lambda: many_judges(folder),
    }
    for step in args.only:
        steps[step]()


if __name__ == "__main__":
    main()
