"""What there is to rate in a dataset, and what has been said of it, as the lake has them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from judgelake.curation.pools import GRADED_TASK
from judgelake.lake.current import Connection, fetch
from judgelake.replies.reading import OVERALL
from judgelake.system.hashing import digest

PAIR, REASONING, PASS_FAIL = "pair", "reasoning", "pass-fail"
_ITEMS = f"""
    with prompts as (
        select prompt_id, task, content_hash as prompt_hash from lake.prompts
        where dataset = $dataset and content_hash is not null
    ),
    responses as (
        select response_id, prompt_id, role, correct, content_hash from lake.responses
        where dataset = $dataset and content_hash is not null
    ),
    pairs as (select * from lake.dataset_pairs where dataset = $dataset),
    drawn as (
        select pair_id, response_id from lake.draws where dataset = $dataset
        qualify is_drawn and draw = max(draw) over (partition by pair_id is null, method = 'disagreement')
    ),
    of_pairs as (
        select '{PAIR}' as kind, pair_id, null as response_id, pairs.prompt_id,
            [response_a_id, response_b_id] as response_ids, [prompt_hash, a.content_hash, b.content_hash] as hashes,
            drawn_pairs.pair_id is not null as is_drawn,
            not $grades_only and (is_drawn or easy_side is null) as is_wanted
        from pairs join prompts using (prompt_id)
        left join (select distinct pair_id from drawn) as drawn_pairs using (pair_id)
        join responses as a on a.response_id = response_a_id join responses as b on b.response_id = response_b_id
        where label is null
    ),
    singles as (
        select *, drawn_responses.response_id is not null as is_drawn,
            task = '{GRADED_TASK}' and not is_drawn and not $grades_only as is_reasoning
        from responses join prompts using (prompt_id)
        left join (select distinct response_id from drawn) as drawn_responses using (response_id)
    )
    from of_pairs
    union all
    select if(is_reasoning, '{REASONING}', '{PASS_FAIL}'), null, response_id, prompt_id, [response_id],
        [prompt_hash, content_hash], is_drawn, if(is_reasoning, correct is not false, correct is null)
    from singles
    where is_drawn or $grades_only or (role = 'candidate' and (is_reasoning or not exists (from pairs)))
    order by pair_id, response_id"""
_SAID = f"""
    select pair_id, response_id, rater, rating, grade, null as kind, run, seq
    from lake.human_ratings where dataset = $dataset and criterion = '{OVERALL}'
    union all
    select pair_id, response_id, rater, null, null, kind, run, seq from lake.flags where dataset = $dataset
    order by run, seq"""


@dataclass(frozen=True)
class Item:
    kind: str
    pair_id: str | None
    response_id: str | None
    prompt_id: str
    response_ids: list[str]
    hashes: list[str]
    is_drawn: bool
    is_wanted: bool

    @cached_property
    def key(self) -> str:
        return key_of(self.pair_id, self.response_id)

    @property
    def shown(self) -> str:
        return self.shown_with(self.hashes)

    def shown_with(self, hashes: list[str]) -> str:
        """Changes with the content that a rater sees."""
        return digest(self.kind, hashes)


@dataclass(frozen=True)
class Said:
    """A rating, a grade or both; or else `kind` is `skip` or `flag`."""

    rating: float | None = None
    grade: str | None = None
    kind: str | None = None


def key_of(pair_id: str | None, response_id: str | None) -> str:
    """An id could give the answer away, so the page gets this instead."""
    return digest(pair_id, response_id)


def items_of(con: Connection, dataset: str, grades_only: bool) -> list[Item]:
    return [Item(**row) for row in fetch(con, _ITEMS, {"dataset": dataset, "grades_only": grades_only})]


def said_of(con: Connection, dataset: str) -> dict[str, dict[str, Said]]:
    """By rater and then by item, the oldest first. A rating outranks a skip."""
    said: dict[str, dict[str, Said]] = {}
    rows: list[dict[str, Any]] = fetch(con, _SAID, {"dataset": dataset})
    for row in rows:
        own, key = said.setdefault(row["rater"], {}), key_of(row["pair_id"], row["response_id"])
        if not (row["kind"] and key in own):
            own[key] = Said(row["rating"], row["grade"], row["kind"])
    return said
