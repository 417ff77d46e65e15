"""What there is to rate in a dataset, and what has been said of it, as the lake has them."""

from dataclasses import dataclass, field
from functools import cached_property

from judgelake.curation.pools import GRADED_TASK
from judgelake.lake.current import Connection, fetch
from judgelake.system.hashing import digest

PAIR, REASONING, PASS_FAIL = "pair", "reasoning", "pass-fail"
# A pair's id or a response's.
Subject = tuple[str | None, str | None]
# A criterion in lower case, and the number of a question in the checklist.
Asked = tuple[str, int | None]
# `changed` is the run that last wrote anything that the rater sees.
_ITEMS = f"""
    with prompts as (
        select prompt_id, task, content_hash as prompt_hash, run as prompt_run,
            json_extract_string(metadata, '$.checklist[*]') as checklist
        from lake.prompts
        where dataset = $dataset and content_hash is not null
    ),
    responses as (
        select response_id, prompt_id, role, correct, content_hash, run from lake.responses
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
            not $grades_only and (is_drawn or easy_side is null) as is_wanted, false as is_marked,
            greatest(prompt_run, a.run, b.run) as changed, null::text[] as checklist
        from pairs join prompts using (prompt_id)
        left join (select distinct pair_id from drawn) as drawn_pairs using (pair_id)
        join responses as a on a.response_id = response_a_id join responses as b on b.response_id = response_b_id
        where label is null or (label_origin = 'model' and drawn_pairs.pair_id is not null)
    ),
    singles as (
        select *, drawn_responses.response_id is not null as is_drawn,
            task = '{GRADED_TASK}' and role = 'candidate' and not $grades_only as is_reasoning,
            [prompt_hash, content_hash] as hashes, greatest(prompt_run, run) as changed
        from responses join prompts using (prompt_id)
        left join (select distinct response_id from drawn) as drawn_responses using (response_id)
    )
    from of_pairs
    union all
    select '{REASONING}', null, response_id, prompt_id, [response_id], hashes,
        false, correct is not false, false, changed, null
    from singles where is_reasoning
    union all
    select '{PASS_FAIL}', null, response_id, prompt_id, [response_id], hashes,
        is_drawn, true, correct is not null, changed, checklist
    from singles
    where is_drawn or $grades_only or (role = 'candidate' and not is_reasoning and not exists (from pairs))
    order by pair_id, response_id, kind"""
_SAID = """
    select pair_id, response_id, rater, criterion, step, rating, grade, scale_low, scale_high, null as kind, run, seq
    from lake.human_ratings where dataset = $dataset and label_origin is distinct from 'model'
    union all by name
    select pair_id, response_id, rater, kind, run, seq from lake.flags where dataset = $dataset
    order by run, seq"""


@dataclass(frozen=True)
class Item:
    """`is_marked` says that its file gave it an overall label."""

    kind: str
    pair_id: str | None
    response_id: str | None
    prompt_id: str
    response_ids: list[str]
    hashes: list[str]
    is_drawn: bool
    is_wanted: bool
    is_marked: bool
    changed: int
    checklist: list[str] | None = None

    @cached_property
    def key(self) -> str:
        """An id could give the answer away, so the page gets this instead."""
        return digest(self.kind, self.pair_id, self.response_id)

    @property
    def subject(self) -> Subject:
        return self.pair_id, self.response_id

    @property
    def shown(self) -> str:
        return self.shown_with(self.hashes)

    def shown_with(self, hashes: list[str]) -> str:
        """Changes with the content that a rater sees."""
        return digest(self.kind, hashes)


@dataclass(frozen=True)
class Said:
    """What one row of the lake holds. A response's grade for reasoning shares a row with its overall mark."""

    rating: float | None = None
    grade: str | None = None
    scale_low: float | None = None
    scale_high: float | None = None


@dataclass
class Record:
    """One rater's ratings by subject and criterion, and their skips and flags with each one's run. Oldest first."""

    said: dict[Subject, dict[Asked, Said]] = field(default_factory=dict)
    passed: dict[Subject, tuple[str, int]] = field(default_factory=dict)
    # Every subject that the rater has touched, the latest last.
    turns: dict[Subject, None] = field(default_factory=dict)

    def touch(self, subject: Subject) -> None:
        self.turns.pop(subject, None)
        self.turns[subject] = None

    def say(self, subject: Subject, asked: Asked, said: Said) -> None:
        own = self.said.setdefault(subject, {})
        own.pop(asked, None)
        own[asked] = said


def items_of(con: Connection, dataset: str, grades_only: bool) -> list[Item]:
    return [Item(**row) for row in fetch(con, _ITEMS, {"dataset": dataset, "grades_only": grades_only})]


def records_of(con: Connection, dataset: str) -> dict[str, Record]:
    records: dict[str, Record] = {}
    for row in fetch(con, _SAID, {"dataset": dataset}):
        record, subject = records.setdefault(row["rater"], Record()), (row["pair_id"], row["response_id"])
        record.touch(subject)
        if row["kind"]:
            record.passed[subject] = row["kind"], row["run"]
        else:
            said = Said(row["rating"], row["grade"], row["scale_low"], row["scale_high"])
            record.say(subject, (row["criterion"].lower(), row["step"]), said)
    return records
