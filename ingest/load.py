"""Load files into the lake: read them all, check them all, and only then write."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from judgelake.errors import InputError
from judgelake.ingest import conflicts, formats, reconcile, report, writing
from judgelake.ingest.batch import Batch, Format
from judgelake.ingest.formats import rollouts
from judgelake.ingest.options import Options
from judgelake.ingest.paths import File, expand
from judgelake.ingest.reading.encoding import not_text
from judgelake.ingest.reading.nesting import with_nested
from judgelake.ingest.reading.problems import BadFile
from judgelake.ingest.reading.source import Source, open_sources
from judgelake.lake import compaction, locks, saved_settings
from judgelake.lake.current import Connection, fingerprints, snapshot
from judgelake.lake.schema import IMPORTED
from judgelake.system import scratch as temporary
from judgelake.wording.figures import counted, listed
from judgelake.wording.tables import printable
from judgelake.workspace import Workspace

_OWN_JUDGES = f"select judge from lake.judges where kind != '{IMPORTED}'"
_NOUNS = {"judgments": "verdicts", "human_ratings": "ratings", "reported_scores": "reported scores"}


@dataclass(frozen=True)
class Ingested:
    """`written` counts the new or changed rows of each of the lake's tables. `notes` holds every guess and omission."""

    dataset: str
    written: Mapping[str, int]
    notes: tuple[str, ...]
    # Whether the files are a trainer's log, which is kept as a recorded run.
    is_log: bool = False

    def __str__(self) -> str:
        nouns = {table: _NOUNS.get(table, table).removesuffix("s") for table in self.written}
        counts = ", ".join(counted(count, nouns[table]) for table, count in self.written.items())
        summary = f'Dataset "{self.dataset}": ' + (f"wrote {counts}." if counts else "nothing changed.")
        return "\n".join([*self.notes, printable(summary)])


def ingest(workspace: Workspace, data: Sequence[str] | Source, options: Options) -> Ingested:
    """`data` is paths, or rows that are already in memory."""
    lake, failures, notes = workspace.lake, list[str](), list[str]()
    files = [File(data.path, data.name, data.name)] if isinstance(data, Source) else expand(data)
    for flag, folder in (("--image-root", options.image_root), ("--generations", options.generations)):
        if folder and not folder.is_dir():
            raise InputError(f"{flag} {folder} is not a folder.")
    with ExitStack() as stack:
        scratch = stack.enter_context(temporary.folder())
        opener = (lambda _: [data]) if isinstance(data, Source) else partial(_open, options, scratch)
        found = _recognise(files, opener, options, failures, notes)
        if not found:
            raise InputError("\n".join(failures or [*notes, "No file is in a known format."]))
        dataset = (options.dataset or "").strip() or found[0][2].dataset or found[0][0].dataset
        stack.enter_context(locks.hold_changes(lake))
        con = stack.enter_context(snapshot(lake, "600MB"))
        con.execute("set preserve_insertion_order = false")
        reconcile.create_before(con, dataset)
        batch = Batch(dataset, options, con, scratch)
        batch.own_judges = {*workspace.settings.judges, *(name for (name,) in con.execute(_OWN_JUDGES).fetchall())}
        batch.memory[rollouts.LOGS] = [source for _, source, kind in found if kind is rollouts.FORMAT]
        for _, source, kind in sorted(found, key=lambda item: item[2].holds_results):
            batch.begin(source)
            with _noting(failures, source.name, source.path):
                kind.load(source, batch)
        _check(con, workspace, batch, failures, notes, stack)
        written = writing.write(con, lake, batch)
        workspace.save_settings()
        if options.held_out is not None:
            saved_settings.save(lake, {saved_settings.HELD_OUT + dataset: options.held_out})
        _note_similar_tasks(con, batch)
    compaction.tidy(lake)
    counts = {table: count for table, count in reversed(written.items()) if count and table != "retired"}
    return Ingested(dataset, counts, (*notes, *_notes_of(batch)), batch.is_log)


@contextmanager
def _noting(failures: list[str], name: str, path: Path) -> Iterator[None]:
    try:
        yield
    except BadFile as problem:
        where = f"{name}, row {problem.row}" if problem.row else name
        failures.append(printable(f"{where}: {problem}"))
    except UnicodeDecodeError:
        failures.append(printable(f"{name}: {not_text(path)}"))
    except PermissionError as error:
        failures.append(f"{name}: {error.strerror}")


def _open(options: Options, scratch: Path, file: File) -> list[Source]:
    return open_sources(file.path, file.name, partial(formats.score_header, options), scratch)


def _recognise(
    files: list[File], opener: Callable[[File], list[Source]], options: Options, failures: list[str], notes: list[str]
) -> list[tuple[File, Source, Format]]:
    found = []
    for file in formats.without_superseded(files):
        with _noting(failures, file.name, file.path):
            for whole in opener(file):
                source = with_nested(whole, [*options.map.values(), *options.named_columns, *options.slice])
                if kind := formats.detect(source, options):
                    found.append((file, source, kind))
                elif file.is_named or len(files) == 1:
                    raise BadFile(formats.why_unknown(source, options))
                else:
                    notes.append(printable(f"{source.name}: skipped, since it is in no known format."))
    return found


def _check(
    con: Connection, workspace: Workspace, batch: Batch, failures: list[str], notes: list[str], stack: ExitStack
) -> None:
    batch.staging.attach(con)
    conflicts.accept_content(con, batch)
    reconcile.reconcile(con)
    conflicts.accept_readings(con, batch)
    failures += formats.unused_mappings(batch)
    for name in sorted(batch.judges.keys() & batch.own_judges):
        failures.append(printable(f'"{name}" is a judge that runs here. Import under another name, with --judge NAME'))
    bad_rows, problems = report.describe(con)
    nothing_good = not any(
        con.execute(f"from incoming.{n} limit 1").fetchall() for n in batch.staging.counts if n != "problems"
    )
    if failures or (bad_rows and (nothing_good or not batch.options.skip_bad_rows)):
        cure = (
            ""
            if failures or nothing_good
            else f" Fix the {counted(bad_rows, 'bad row')}, or give --skip-bad-rows to load the rest."
        )
        raise InputError("\n".join(filter(None, [*failures, problems, f"Nothing was written.{cure}"])))
    if not any(batch.staging.counts.values()):
        raise InputError(printable(f"{batch.sources[0].name}: it has no rows."))
    if retired := reconcile.count_retired(con):
        counts = ", ".join(f"{count:,} {what}" for what, count in retired.items())
        if not batch.options.replace:
            raise InputError(
                f'this changes content in "{batch.dataset}", which would retire {counts} made on the old content. '
                "Nothing was written. Give --replace to accept that, or --dataset NAME to keep both."
            )
        batch.note(f"retired {counts}")
    if con.execute("from changed_pairs union all from changed_responses limit 1").fetchall():
        # A run in progress would go on saving verdicts on the old content.
        stack.enter_context(locks.hold_judges(workspace.lake, fingerprints(con)))
    if bad_rows:
        notes.append(problems)
        rejects = report.save_rejects(con, batch, workspace.root / "rejects")
        batch.note(f"skipped {counted(bad_rows, 'bad row')}; see {rejects}")


def _note_similar_tasks(con: Connection, batch: Batch) -> None:
    alike = con.execute("""
        select list(task order by task) from (select task from incoming.prompts union select task from before.prompts)
        group by regexp_replace(lower(task), '[\\s\\p{Z}_-]', '', 'g') having count(*) > 1 order by all""").fetchall()
    for (tasks,) in alike:
        quoted = listed([f'"{task}"' for task in tasks])
        batch.note(f"the tasks {quoted} differ only in case or spaces, and count as separate tasks")


def _notes_of(batch: Batch) -> Iterator[str]:
    for source in batch.sources:
        yield from (printable(f"{source.name}: {note}.") for note in source.notes)
    if columns := list(batch.memory.get("telling apart", ())):
        yield printable(
            f"Note: {counted(batch.memory['kept apart'], 'row')} would repeat a response but for {listed(columns)}, "
            "and each was kept as a response of its own. Say what those columns are, with --map id=COLUMN, "
            "--map prompt_id=COLUMN or --map rater=COLUMN."
        )
    for note, count in batch.notes.items():
        said = note.replace("{n}", f"{count:,}")
        yield printable(f"Note: {said}.")
