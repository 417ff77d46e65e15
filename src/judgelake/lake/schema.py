"""Every table of the lake, declared once. docs/lake.md explains them.

A table can gain a column at any time: it is null in the files that were written without it.
"""

from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

FORMAT_VERSION = 2
# The kind, and the one version, of a judge whose readings come from files.
IMPORTED = "imported"

TEXT, INT, BIGINT, FLOAT, FLAG = pa.string(), pa.int32(), pa.int64(), pa.float64(), pa.bool_()
NAMES = pa.list_(TEXT)
CONTENT = pa.list_(pa.struct([("kind", TEXT), ("value", TEXT), ("sha256", TEXT)]))

# Rows are ordered by run, then by `seq` within it, so no clock decides which one is newest.
BOOKKEEPING = {"run": BIGINT, "seq": BIGINT, "retracted": FLAG}


@dataclass(frozen=True, eq=False)
class Table:
    """`grain` identifies what a newer row replaces.

    In a `grouped` table several rows share a grain, and are written and replaced together.
    """

    name: str
    grain: dict[str, pa.DataType]
    values: dict[str, pa.DataType]
    grouped: bool = False

    @property
    def columns(self) -> list[str]:
        return [*self.grain, *self.values]

    @property
    def long_columns(self) -> list[str]:
        """Those that hold text of any length, so that a count of rows says nothing of their size."""
        return [name for name, kind in self.values.items() if kind == CONTENT or name in ("reply", "thinking")]

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema({**self.grain, **self.values, **BOOKKEEPING})


_JUDGE = {"judge": TEXT, "judge_version": TEXT}
# `origin` is `call` for our own calls, `parsed` for an imported reply and `given` for an imported value.
# `reader` is the version of the rules by which the reply was read.
_READING = {"status": TEXT, "origin": TEXT, "call_id": BIGINT, "call_key": TEXT, "reader": INT}

PROMPTS = Table(
    "prompts",
    {"dataset": TEXT, "prompt_id": TEXT},
    {
        "task": TEXT,
        "source": TEXT,
        "category": TEXT,
        "benchmark": TEXT,
        "content": CONTENT,
        "content_hash": TEXT,
        "reference": CONTENT,
        "metadata": TEXT,
    },
)
RESPONSES = Table(
    "responses",
    {"dataset": TEXT, "response_id": TEXT},
    {
        "prompt_id": TEXT,
        "role": TEXT,
        "generator": TEXT,
        "content": CONTENT,
        "content_hash": TEXT,
        "correct": FLAG,
        "quality": FLOAT,
        "label_origin": TEXT,
        "parent_id": TEXT,
        "call_id": BIGINT,
        "metadata": TEXT,
    },
)
PAIRS = Table(
    "pairs",
    {"dataset": TEXT, "pair_id": TEXT},
    {
        "prompt_id": TEXT,
        "response_a_id": TEXT,
        "response_b_id": TEXT,
        "label": TEXT,
        "label_origin": TEXT,
        "labelled_by": NAMES,
        "role": TEXT,
        # Pairs that share a prompt need not share these, so each pair keeps its own.
        "source": TEXT,
        "category": TEXT,
        "metadata": TEXT,
        "easy_side": TEXT,
        # The user's own dimensions, as a JSON object.
        "slices": TEXT,
    },
)
HUMAN_RATINGS = Table(
    "human_ratings",
    # `step` is the number of a question in the prompt's checklist.
    {"dataset": TEXT, "pair_id": TEXT, "response_id": TEXT, "rater": TEXT, "criterion": TEXT, "step": INT},
    {"rating": FLOAT, "grade": TEXT, "scale_low": FLOAT, "scale_high": FLOAT, "anonymous": FLAG, "label_origin": TEXT},
)
# What a rater passed over: `kind` is `skip` or `flag`.
FLAGS = Table(
    "flags", {"dataset": TEXT, "pair_id": TEXT, "response_id": TEXT, "rater": TEXT}, {"kind": TEXT, "note": TEXT}
)
# The pairs or responses that a draw was made from. `method` is `random`, `existing` or `disagreement`.
DRAWS = Table(
    "draws",
    {"dataset": TEXT, "draw": INT, "pair_id": TEXT, "response_id": TEXT},
    {"method": TEXT, "is_drawn": FLAG, "is_disputed": FLAG, "judges": NAMES, "judge_versions": NAMES},
)
JUDGES = Table(
    "judges",
    _JUDGE,
    {
        **dict.fromkeys(("kind", "mode", "model", "fingerprint", "settings", "criteria"), TEXT),
        # `settings` has its keys sorted. This is the rubric as it was written, where its order matters.
        "ordered_rubric": TEXT,
    },
)
RUNS = Table(
    "runs",
    {"run_id": TEXT},
    {"command": TEXT, "started_at": pa.timestamp("us"), "judgelake_version": TEXT, "details": TEXT},
)
SETTINGS = Table("settings", {"name": TEXT}, {"value": TEXT})
CALLS = Table(
    "calls",
    {"call_id": BIGINT},
    {
        "call_key": TEXT,
        "dataset": TEXT,
        **_JUDGE,
        "mode": TEXT,
        "outcome": TEXT,
        "cause": TEXT,
        "reply": TEXT,
        "thinking": TEXT,
        "input_tokens": BIGINT,
        "output_tokens": BIGINT,
        "cost_usd": FLOAT,
        "latency_s": FLOAT,
        "input_truncated": FLAG,
        "served_model": TEXT,
        "conversions": NAMES,
        "cache_read_tokens": BIGINT,
        "cache_write_tokens": BIGINT,
        # Whether `cost_usd` came from a published price list, rather than from the judge's settings.
        "is_list_price": FLAG,
        # False for a call that never reached a model, and so is known to be free.
        "may_be_billed": FLAG,
        "is_batch": FLAG,
        # Under a budget: the limit on output that we added, the most that the call could cost, and the budget's name.
        "output_limit": INT,
        "most_usd": FLOAT,
        "budget": TEXT,
    },
)
JUDGMENTS = Table(
    "judgments",
    {"dataset": TEXT, "pair_id": TEXT, **_JUDGE, "shown_order": TEXT, "sample": INT, "criterion": TEXT},
    {
        "verdict": TEXT,
        "given_verdict": TEXT,
        "confidence": FLOAT,
        "score_first": FLOAT,
        "score_second": FLOAT,
        **_READING,
    },
)
SCORES = Table(
    "scores",
    # One question can yield many criteria or steps, and how many is known only from its reply.
    {"dataset": TEXT, "response_id": TEXT, **_JUDGE, "sample": INT, "question": TEXT},
    {"criterion": TEXT, "step": INT, "step_count": INT, "score": FLOAT, **_READING},
    grouped=True,
)
CHOICES = Table(
    "choices",
    {"dataset": TEXT, "prompt_id": TEXT, **_JUDGE, "sample": INT},
    {"shown": NAMES, "picked_id": TEXT, "given_credit": FLOAT, **_READING},
)
MATCHES = Table(
    "matches",
    {"dataset": TEXT, "prompt_id": TEXT, **_JUDGE, "n": INT},
    {
        "seed": BIGINT,
        "entrants": NAMES,
        "round": INT,
        "pair_id": TEXT,
        "winner_id": TEXT,
        "by_coin": FLAG,
        "is_final": FLAG,
    },
    grouped=True,
)
REPORTED_SCORES = Table(
    "reported_scores", {"dataset": TEXT, **_JUDGE, "subset": TEXT}, {"benchmark": TEXT, "value": FLOAT}
)
# A row for each order that an altered copy was shown in. `copy_wins` is null where the reply was unusable.
PROBES = Table(
    "probes",
    {"dataset": TEXT, **_JUDGE, "probe": TEXT, "prompt_id": TEXT},
    {
        "response_id": TEXT,
        "altered": CONTENT,
        "limit_rate": FLOAT,
        "shown_order": TEXT,
        # Null unless the judge has several criteria, and no one score.
        "criterion": TEXT,
        "copy_wins": FLOAT,
        "call_ids": pa.list_(BIGINT),
    },
    grouped=True,
)
# Readings of fixed items. Those numbered 0 and 1 are the baseline, and each later one is a check.
# `criterion` is null for a verdict, and for a response's one score.
DRIFT_READINGS = Table(
    "drift_readings",
    {"dataset": TEXT, **_JUDGE, "baseline": INT, "reading": INT, "item_id": TEXT, "criterion": TEXT},
    {"verdict": TEXT, "score": FLOAT, "shown": TEXT, "served_model": TEXT, "read_at": pa.timestamp("us")},
)
# A judge that a race stopped. That stands until it has attempted more than `subjects` pairs or responses.
STOPS = Table(
    "stops",
    {"dataset": TEXT, **_JUDGE},
    {
        **dict.fromkeys(("stopped_after", "prompts", "subjects", "calls_saved"), BIGINT),
        **dict.fromkeys(("margin", "saved_usd"), FLOAT),
    },
)
# `state` is `intent` until the provider's id is known, then `open`, and at last `closed`.
# The lists have an entry for each request.
BATCHES = Table(
    "batches",
    {"token": TEXT},
    {
        **dict.fromkeys(("state", "batch_id", "judge", "judge_version", "fingerprint"), TEXT),
        "created_at": FLOAT,
        "reserved_usd": FLOAT,
        **dict.fromkeys(("call_keys", "datasets", "modes", "conversions"), NAMES),
        "output_limits": pa.list_(INT),
    },
)

# Files are listed in this order, the reverse of the order they are written in, so that a snapshot
# taken during a run holds the call behind each of its readings.
TABLES = {
    table.name: table
    for table in (
        RUNS,
        BATCHES,
        STOPS,
        DRIFT_READINGS,
        PROBES,
        DRAWS,
        FLAGS,
        REPORTED_SCORES,
        MATCHES,
        CHOICES,
        SCORES,
        JUDGMENTS,
        HUMAN_RATINGS,
        PAIRS,
        RESPONSES,
        PROMPTS,
        CALLS,
        JUDGES,
        SETTINGS,
    )
}
