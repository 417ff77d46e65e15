"""Every format, most particular first. A new one is one module and one entry here."""

from collections.abc import Sequence

from judgelake.errors import InputError, suggest
from judgelake.ingest.batch import Batch, Format
from judgelake.ingest.formats import (
    candidates,
    inspect_log,
    label_studio,
    langfuse,
    mmrb2,
    pairs,
    promptfoo,
    ranked,
    readings,
    rewardbench,
    rollouts,
    rover,
    unigenbench,
    unireditbench,
)
from judgelake.ingest.options import Options
from judgelake.ingest.paths import File
from judgelake.ingest.reading.columns import counts_from_zero, squeezed
from judgelake.ingest.reading.problems import BadFile
from judgelake.ingest.reading.source import Source

_BENCHMARK_TABLES = [mmrb2.HUB, *rover.TABLES, unigenbench.TABLE, unireditbench.TABLE]
_OWN_TABLES = [
    pairs.BY_SIDE,
    pairs.BY_CHOICE,
    readings.RATINGS,
    candidates.CANDIDATES,
    readings.WIDE_RATINGS,
    readings.SCORES,
    readings.SCORES_IN_WORDS,
    readings.VERDICTS,
    readings.UNSIGNED_RATINGS,
    pairs.WITHOUT_CONTENT,
]
_TABLES = [*_BENCHMARK_TABLES, *_OWN_TABLES, candidates.PROMPTS]
_FORMATS = [
    *(inspect_log.FORMAT, promptfoo.FORMAT, label_studio.FORMAT, langfuse.FORMAT, rollouts.FORMAT),
    *(mmrb2.PAIRS, mmrb2.JUDGEMENTS, *rewardbench.FORMATS, *rover.RESULTS),
    *(table.as_format() for table in (*_BENCHMARK_TABLES, *_OWN_TABLES[:2])),
    ranked.FORMAT,
    *(table.as_format() for table in (*_OWN_TABLES[2:], candidates.PROMPTS)),
]
NAMES = list(dict.fromkeys(kind.name for kind in _FORMATS))


def _is_allowed(name: str, options: Options) -> bool:
    if options.format is None:
        return name != candidates.PROMPTS.name
    if options.format not in NAMES:
        raise InputError(f'there is no format "{options.format}". {suggest(options.format, NAMES)}')
    return name == options.format or name.rpartition("-")[0] == options.format


def detect(source: Source, options: Options) -> Format | None:
    found = [kind for kind in _FORMATS if _is_allowed(kind.name, options) and kind.detect(source, options)]
    if (
        options.named_columns
        and len(found) > 1
        and found[0].name == "ratings"
        and "candidates" in (kind.name for kind in found)
    ):
        return next(kind for kind in found if kind.name == "candidates")
    if found and found[0].name in ("verdicts", "candidates") and options.format is None:
        return _most_likely(found, source, options)
    return found[0] if found else None


def _most_likely(found: list[Format], source: Source, options: Options) -> Format | None:
    """Some columns fit two formats, and the wrong one would load without complaint."""
    by_name = {kind.name: kind for kind in found}
    has_judge = "judge" in readings.VERDICTS.present(source.columns, options)
    if found[0].name == "candidates":
        if has_judge and "scores" in by_name:
            return by_name["scores"]
        # Half of a pairs file, whose other columns need --map.
        as_pairs = pairs.BY_SIDE.present(source.columns, options)
        return None if any(name.endswith(("_a", "_b")) for name in as_pairs) else found[0]
    if "pairs" in by_name and not (has_judge or options.judge):
        raise BadFile("it could hold labels or a judge's verdicts. Give --format pairs, or --judge NAME")
    return found[0]


def score_header(options: Options, names: Sequence[str]) -> tuple[bool, int]:
    tables = [table for table in (*_TABLES, rollouts.TABLE) if _is_allowed(table.name, options)] or _TABLES
    return max((not table.missing(names, options), len(table.present(names, options))) for table in tables)


def why_unknown(source: Source, options: Options) -> str:
    names = [name for name in source.columns if name]
    if not names:
        return "it has no rows"
    tables = [table for table in _TABLES if table.name == options.format] or _OWN_TABLES
    lacking = [table for table in tables if table.missing(names, options)]
    columns = ", ".join(name[:40] for name in names[:30])
    if not lacking or (options.format and tables is _OWN_TABLES):
        return f"it is not in the format {options.format}. Its columns are: {columns}"
    if options.map.get("response_b", "").endswith("0") and counts_from_zero(set(map(squeezed, names))):
        return f'its columns are numbered from 0, so "{options.map["response_b"]}" is side A. Leave that --map out'
    nearest = max(lacking, key=lambda table: len(table.present(names, options)))
    missing = [need.split("|") for need in nearest.missing(names, options)]
    return (
        f"as {nearest.name} it lacks {' and '.join(' or '.join(need[:2]) for need in missing)}. "
        f"Its columns are: {columns}. Name yours with --map {missing[0][0]}=COLUMN, or choose another --format. "
        "If it has a column of ratings for each criterion, name those with --criteria"
    )


def unused_mappings(batch: Batch) -> list[str]:
    ours = {name for table in (*_TABLES, ranked.TABLE, rollouts.TABLE) for name in table.columns}
    return (
        [
            f'--map {name}={theirs}: no file that takes {name} has a column "{theirs}"'
            if name in ours
            else f'--map {name}={theirs}: no format has a column "{name}"; ours comes first. {suggest(name, ours)}'
            for name, theirs in batch.options.map.items()
            if name not in batch.mapped
        ]
        + [
            f'--slice {name}: no file of pairs has a column "{name}"'
            for name in batch.options.slice
            if name not in batch.found
        ]
        + [
            f'{flag} {name}: no file has a column "{name}"'
            for flag, names in (("--criteria", batch.options.criteria), ("--scores", batch.options.scores))
            for name in names
            if name not in batch.found
        ]
    )


def without_superseded(files: list[File]) -> list[File]:
    """MMRB2's built folder also holds the response-only files that it was built from."""
    paths = {file.path for file in files}
    built = {file: file.path.with_name(file.path.name.replace("_response_only", "")) for file in files}
    return [file for file in files if built[file] == file.path or built[file] not in paths]
