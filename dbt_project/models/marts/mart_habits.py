"""What each run's policy took to doing, from a sample of its responses, and how far each judge favours that."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from judgelake.content import from_parts
from judgelake.warehouse.arrays import Columns, Relation, lists
from judgelake.warehouse.habits import Responses, favoured_by, habits_of
from judgelake.workspace import Workspace

MOST_OF_A_PROMPT, MOST_TEXTS, MOST_PICTURES = 16, 1000, 200
# Whole prompts are taken from each window, until it has its share of responses.
SAMPLE = f"""
    with members as (
        select *, min(place) over run < max(place) over run as has_order, max(images) over run > 0 as has_pictures
        from responses window run as (partition by dataset)
        qualify row_number() over (partition by dataset, generator, prompt_id order by md5(response_id))
            <= {MOST_OF_A_PROMPT}
    )
    select dataset, response_id, prompt_id, place, hash(generator, prompt_id) as pool from members where has_order
    qualify rank() over (partition by dataset, place order by md5(prompt_id))
        <= if(has_pictures, {MOST_PICTURES}, {MOST_TEXTS})"""
IDS = "dataset, response_id"


def habits_in(sample: pd.DataFrame, scores: pd.DataFrame) -> Iterator[dict[str, Any]]:
    responses = Responses(
        ids=sample["response_id"].to_numpy(object),
        prompt_ids=sample["prompt_id"].to_numpy(object),
        window=sample["place"].to_numpy(),
        pool=sample["pool"].to_numpy(),
        label=sample["label"].to_numpy(float, na_value=np.nan),
        is_in_sight=~sample["is_held_out"].to_numpy(bool),
        contents=[from_parts(list(parts)) for parts in sample["content"]],
    )
    found = habits_of(responses, Workspace.locate(native=True).lake.image)
    for judge, own in scores.groupby("judge") if found else ():
        reward = own.set_index("response_id")["score"].reindex(responses.ids).to_numpy(float)
        yield from ({"judge": judge, **row} for row in favoured_by(found, responses, reward))


def sampled(responses: Relation, generators: Relation) -> Any:
    with_content = responses.filter("content_hash is not null").select(f"{IDS}, prompt_id, generator, images")
    placed = with_content.join(generators.select("dataset, generator, place").set_alias("places"), "dataset, generator")
    return placed.query("responses", SAMPLE)


def model(dbt: Any, session: Any) -> Columns:
    dbt.config(materialized="plain_table", tags=["needs_scores", "needs_generators"])
    chosen = session.from_arrow(sampled(dbt.ref("fct_responses"), dbt.ref("dim_generators")).to_arrow_table())
    labels = dbt.ref("int_human_grades").aggregate(f"{IDS}, avg(human) as label").set_alias("labels")
    prompts = dbt.ref("fct_prompts").select("dataset, prompt_id, is_held_out").set_alias("prompts")
    contents = dbt.source("lake", "responses").select(f"{IDS}, content").set_alias("contents")
    samples = chosen.join(contents, IDS).join(prompts, "dataset, prompt_id").join(labels, IDS, "left").order(IDS).df()
    current = dbt.ref("fct_response_scores").filter("is_current and status = 'ok'").set_alias("scores")
    scores = current.join(chosen, IDS, "semi").aggregate(f"{IDS}, judge, round(avg(score), 12) as score").df()
    rows = [
        {"dataset": dataset, **row}
        for dataset, sample in samples.groupby("dataset")
        for row in habits_in(sample, scores[scores["dataset"] == dataset])
    ]
    columns = pd.DataFrame(rows).to_dict("list")
    return {name: lists(values) if "example" in name else np.array(values) for name, values in columns.items()}
