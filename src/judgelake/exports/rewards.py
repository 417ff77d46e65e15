"""Rewards for training: Pref-GRPO's win rates and advantages, and the values of solution steps."""

import json
import statistics
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from judgelake.content import from_parts
from judgelake.curation import matches
from judgelake.curation.matches import Votes
from judgelake.curation.pools import Candidate, pools
from judgelake.exports import training_file
from judgelake.exports.dataset import Dataset
from judgelake.exports.training_file import IMAGES, split
from judgelake.lake.schema import FLAG, FLOAT, INT, NAMES, TEXT
from judgelake.replies.reading import OVERALL
from judgelake.wording.notes import say

_SHARED = {"prompt_id": TEXT, "task": TEXT, "prompt": TEXT, "images": IMAGES, "label_origin": TEXT}
_WITH_PROMPT = """
    select responses.*, prompts.task, prompts.content as prompt, prompts.reference
    from lake.responses join lake.prompts using (dataset, prompt_id)
    where dataset = $dataset and role = $role order by prompt_id, response_id"""
FLEX_CATEGORIES = 3


def _win(candidate: Candidate, criteria: Mapping[str, Votes], by_category: bool) -> float:
    overall = criteria[OVERALL].share(candidate)
    if not by_category:
        return overall
    shares = []
    for number in range(1, FLEX_CATEGORIES + 1):
        # The two orders may name a category differently, and an unusable reply names none.
        winners = [w for name, cast in criteria.items() if name.startswith(f"category {number}:") for w in cast.winners]
        shares.append(Votes(winners + [None] * (len(criteria[OVERALL].winners) - len(winners))).share(candidate))
    return (overall + statistics.fmean(shares)) / 2


def advantages(rewards: Sequence[float]) -> list[float]:
    mean, spread = statistics.fmean(rewards), statistics.stdev(rewards)
    return [(reward - mean) / (spread + 1e-8) if spread else 0.0 for reward in rewards]


def write_grpo(data: Dataset, path: Path, judge: str, n: int | None) -> str:
    votes = matches.votes(data.con, data.dataset, judge, data.version_of(judge))
    by_category = any(name.startswith("category 1:") for criteria in votes.values() for name in criteria)
    values, unfinished = {}, 0
    for pool in pools(data.con, data.dataset):
        group = pool.candidates[:n]
        if len(group) < 2 or any(pool.pair_id(a, b, "match") not in votes for a, b in matches.round_robin(group)):
            unfinished += 1
            continue
        wins = [
            sum(_win(one, votes[pool.pair_id(one, other, "match")], by_category) for other in group if other != one)
            for one in group
        ]
        rewards = [round(won / (len(group) - 1), 3) for won in wins]
        for one, reward, advantage in zip(group, rewards, advantages(rewards), strict=True):
            values[one.id] = {"reward": reward, "advantage": advantage}
    if unfinished and values:
        say(f"{unfinished:,} prompts have no finished round robin, and are left out.")
    rows = (
        {
            **row,
            **values[row["response_id"]],
            **split(row["prompt"], "prompt", "images"),
            **split(row["content"], "response", "response_images"),
        }
        | {"label_origin": "model", "labelled_by": [judge]}
        for row in data.rows(_WITH_PROMPT, role="candidate")
        if row["response_id"] in values
    )
    columns = {
        "response_id": TEXT,
        "generator": TEXT,
        "response": TEXT,
        "response_images": IMAGES,
        "reward": FLOAT,
        "advantage": FLOAT,
    }
    cure = "Run `judgelake tournament --style round-robin --judge NAME`, with the same -n."
    return training_file.write(data, path, {**_SHARED, **columns, "labelled_by": NAMES}, rows, cure)


def write_steps(data: Dataset, path: Path) -> str:
    query = "select response_id, parent_id, content from lake.responses where dataset = $dataset and role = 'step'"
    tree = {row["response_id"]: (row["parent_id"], from_parts(row["content"]).text) for row in data.rows(query)}

    def rows() -> Iterator[dict[str, Any]]:
        for row in data.rows(_WITH_PROMPT, role="step"):
            earlier, parent = list[str](), row["parent_id"]
            while parent in tree:
                parent, text = tree[parent]
                earlier.insert(0, text)
            yield {
                **row,
                **split(row["prompt"], "prompt", "images"),
                **json.loads(row["metadata"]),
                "step_id": row["response_id"],
                "reference": from_parts(row["reference"]).text,
                "earlier_steps": earlier,
                "step": tree[row["response_id"]][1],
                "depth": len(earlier) + 1,
                "value": row["quality"],
                "label_origin": "model",
            }

    columns = dict.fromkeys(("step_id", "parent_id", "generator", "reference", "step"), TEXT)
    measures = {"earlier_steps": NAMES, "depth": INT, "value": FLOAT, "rollouts": INT, "is_final": FLAG}
    return training_file.write(data, path, {**_SHARED, **columns, **measures}, rows(), "Run `judgelake grow` first.")
