"""Each prompt's candidates, and the pairs made from them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from judgelake.content import Content, from_parts
from judgelake.errors import InputError
from judgelake.lake.current import Connection, stream
from judgelake.system.hashing import derived_id

# People grade this task's responses one at a time, rather than compare them.
GRADED_TASK = "reasoning"


@dataclass(frozen=True)
class Candidate:
    id: str
    generator: str | None
    content_hash: str
    correct: bool | None


@dataclass(frozen=True)
class Pool:
    dataset: str
    prompt_id: str
    task: str
    source: str | None
    category: str | None
    # In the order of their ids, with 2 before 10.
    candidates: list[Candidate]

    def pair(self, a: Candidate, b: Candidate, role: str, **values: Any) -> dict[str, Any]:
        """A row of the lake's pairs. Its id is the same whichever side comes first."""
        return {
            "dataset": self.dataset,
            "pair_id": self.pair_id(a, b, role),
            "prompt_id": self.prompt_id,
            "response_a_id": a.id,
            "response_b_id": b.id,
            "role": role,
            "source": self.source,
            "category": self.category,
            **values,
        }

    def pair_id(self, a: Candidate, b: Candidate, role: str) -> str:
        return ("match-" if role == "match" else "") + derived_id(self.prompt_id, sorted((a.id, b.id)))


def pools(con: Connection, dataset: str, tasks: Sequence[str] = ()) -> list[Pool]:
    query = """
        select prompt_id, task, source, category,
            list({'id': response_id, 'generator': generator, 'content_hash': responses.content_hash,
                'correct': correct}) as found
        from lake.responses join lake.prompts using (dataset, prompt_id)
        where dataset = ? and role = 'candidate' and responses.content_hash is not null
            and prompts.content_hash is not null
        group by all order by prompt_id"""
    found = [
        Pool(dataset, row["prompt_id"], row["task"], row["source"], row["category"], _in_order(row["found"]))
        for row in stream(con, query, [dataset])
        if not tasks or row["task"] in tasks
    ]
    if not found:
        where = f'"{dataset}"' + (f" in the task {', '.join(tasks)}" if tasks else "")
        raise InputError(
            f"{where} has no candidates with content. Ingest a `candidates` file, or run `judgelake generate`."
        )
    return found


def _in_order(rows: list[dict[str, Any]]) -> list[Candidate]:
    def natural(candidate: Candidate) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), candidate.id), candidate.id

    return sorted((Candidate(**row) for row in rows), key=natural)


def response_contents(con: Connection, dataset: str, role: str) -> Iterator[tuple[str, Content]]:
    query = "select response_id, content from lake.responses where dataset = ? and role = ?"
    return ((row["response_id"], from_parts(row["content"])) for row in stream(con, query, [dataset, role]))
