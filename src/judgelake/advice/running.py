"""How the reader can run a judge again, which depends on where it came from."""

import json
from collections.abc import Sequence

from judgelake.warehouse.marts import Marts
from judgelake.wording.figures import listed


def by_origin(marts: Marts, judges: Sequence[str]) -> tuple[list[str], list[str], list[str]]:
    """Those that a command can run, those that are Python functions, and those that were imported."""
    rows = marts.sql("""
        select judge, kind from dim_judges
        semi join (from dim_dataset_judges where dataset = $dataset and is_current) using (judge, judge_version)""")
    kinds = dict(zip(rows["judge"], rows["kind"], strict=True))
    functions, imported = ([name for name in judges if kinds.get(name) == kind] for kind in ("function", "imported"))
    return [name for name in judges if name not in (*functions, *imported)], functions, imported


def with_command(marts: Marts, name: str, judges: Sequence[str], *flags: str) -> list[str]:
    """Clauses that start with a verb. An imported judge has none."""
    own, functions, _ = by_origin(marts, judges)
    call = f"`judgelake.api.{name}(judges, dataset={json.dumps(marts.dataset, ensure_ascii=False)})`"
    by_command = [f"run {marts.command(name, '--judge', *own, *flags)}"] * bool(own)
    return by_command + [f"hand {listed(functions)} to {call} in Python"] * bool(functions)


def finish(marts: Marts, judges: Sequence[str], *flags: str) -> str:
    imported = by_origin(marts, judges)[2]
    by_file = [f"import the missing verdicts of {listed(imported)}, in both orders"] * bool(imported)
    return ", and ".join(with_command(marts, "judge", judges, *flags) + by_file)
