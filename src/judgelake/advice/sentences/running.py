"""How the reader can run a judge again, which depends on where it came from."""

import json
from collections.abc import Sequence

from judgelake.advice.decisions.dataset import Dataset
from judgelake.advice.sentences.measures import command_on
from judgelake.wording.figures import listed


def with_command(dataset: Dataset, name: str, judges: Sequence[str], *flags: str) -> list[str]:
    """Clauses that start with a verb. An imported judge has none."""
    clauses = []
    if own := [judge for judge in judges if dataset.kind_of(judge) not in ("function", "imported")]:
        clauses.append(f"run {command_on(dataset, name, '--judge', *own, *flags)}")
    if functions := [judge for judge in judges if dataset.kind_of(judge) == "function"]:
        call = f"`judgelake.api.{name}(judges, dataset={json.dumps(dataset.name, ensure_ascii=False)})`"
        clauses.append(f"hand {listed(functions)} to {call} in Python")
    return clauses


def finish(dataset: Dataset, judges: Sequence[str], *flags: str) -> str:
    clauses = with_command(dataset, "judge", judges, *flags)
    if imported := [judge for judge in judges if dataset.kind_of(judge) == "imported"]:
        clauses.append(f"import the missing verdicts of {listed(imported)}, in both orders")
    return ", and ".join(clauses)
