"""Models that are sure to be empty. dbt spends time on each, so a build puts an empty table in its place.

A model with the tag `needs_NAME` is empty unless the query of that name finds a row.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from judgelake.lake.current import Connection

_TABLES = ("scores", "choices", "matches", "human_ratings", "draws", "flags", "probes", "drift_readings", "stops")
NEEDS = {
    **{name: f"from history.{name}" for name in _TABLES},
    "generators": "from history.responses where generator is not null",
    "checklists": "from history.human_ratings where step is not null",
    "sums": "from history.scores where origin = 'sum'",
    "confidences": "from history.judgments where confidence is not null",
    "served_models": "from history.calls where served_model is not null",
    "unlabelled_pairs": "select 1 from history.pairs where label is null union all select 1 from history.draws",
    "benchmarks": """
        select 1 from history.prompts where benchmark is not null
        union all select 1 from history.reported_scores""",
}


def unmet(con: Connection) -> set[str]:
    tests = ", ".join(f"exists ({rows})" for rows in NEEDS.values())
    [are_met] = con.sql(f"select {tests}").fetchall()
    return {f"needs_{name}" for name, is_met in zip(NEEDS, are_met, strict=True) if not is_met}


def idle_models(nodes: Mapping[str, Any], unmet_tags: set[str]) -> list[Any]:
    """Those that would be empty, and the unpublished ones that only they read."""
    models = {key: node for key, node in nodes.items() if node.resource_type in ("model", "seed")}
    empty = {key for key, node in models.items() if unmet_tags & set(node.tags)}
    waiting = [key for key, node in models.items() if "published" in node.tags]
    wanted = set()
    while waiting:
        if (key := waiting.pop()) in models and key not in wanted and key not in empty:
            wanted.add(key)
            waiting += models[key].depends_on_nodes
    return [node for key, node in models.items() if key not in wanted]


def stand_ins(idle: Sequence[Any]) -> Iterator[str]:
    """The SQL that makes an empty table of each that declares its columns, for other models to read."""
    for node in idle:
        if columns := ", ".join(f'"{name}" {column.data_type}' for name, column in node.columns.items()):
            yield f"create table {node.name} ({columns})"
