"""Building a benchmark, tournaments, and exports for training."""

from typing import Any

from judgelake import api
from judgelake.cli.registry import command
from judgelake.cli.tokens import with_token
from judgelake.wording import commands
from judgelake.wording.notes import say
from judgelake.wording.tables import printable


def _next(given: dict[str, Any], *words: str) -> str:
    """A command to run next, on the same dataset."""
    return commands.command(*words, *(["--dataset", given["dataset"]] if "dataset" in given else []))


@command("generate", api.generate, "sample candidates for each prompt from a chat model")
def generate(**given: Any) -> None:
    made = api.generate(**given)
    left_out = f" {made.left_out:,} replies were cut off, refused or empty, and are left out." if made.left_out else ""
    say(f"{made.candidates:,} candidates for {made.prompts:,} prompts, {made.new:,} of them new.{left_out}")


@command("grow", api.grow, "grow trees of solution steps, valued by rollouts")
def grow(**given: Any) -> None:
    steps = api.grow(**given)
    say(f"The trees hold {steps:,} valued steps. Write them out with {_next(given, 'export', 'steps', 'steps.jsonl')}.")


@command("pairs", api.pairs, "make pairs from candidates")
def pairs(**given: Any) -> None:
    made = api.pairs(**given)
    by_judges, by_people = _next(given, "filter"), _next(given, "annotate")
    if made.to_rate is not None:
        say(f"Made {made.to_rate:,} pairs to rate. Set the easy ones aside with {by_judges}, or start {by_people}.")
    if made.from_grades is not None:
        say(f"Made {made.from_grades:,} labelled reasoning pairs from graded responses. {by_people} collects grades.")


@command("filter", api.filter_easy, "mark the unlabelled pairs on which judges agree as easy")
def filter_easy(**given: Any) -> None:
    found = api.filter_easy(**given)
    say(
        f"{found.easy:,} of {found.unlabelled:,} unlabelled pairs are easy: "
        f"one side has at least {found.share:.0%} of the votes. They leave the rating queue."
    )


@command("sample", api.sample, "draw and record what should be labelled next")
def sample(**given: Any) -> None:
    drawn = api.sample(**given)
    if drawn.method == "existing":
        say(f"Recorded {len(drawn.ids):,} of {drawn.population:,} {drawn.subject} as a random sample, on your word.")
        return
    for name in drawn.to_label:
        print(printable(name))
    among = "at random" if drawn.disputed is None else f"from the {drawn.disputed:,} on which the judges disagree"
    say(f"Drew {len(drawn.ids):,} of {drawn.population:,} {drawn.subject}, {among}.")
    if drawn.labelled_by:
        say(printable(f"{drawn.labelled_by} labelled {drawn.model_labels:,} of them. Those count as model-labelled."))
    if drawn.to_label:
        annotate = commands.command("annotate", "--dataset", drawn.dataset)
        say(f"{len(drawn.to_label):,} lack a label. Label them all, with {annotate} or in a file to ingest.")


@command("annotate", api.annotate, "open the page on which people rate pairs and responses")
def annotate(**given: Any) -> None:
    api.annotate(**with_token(given, "Raters are asked for it."))


@command("tournament", api.tournament, "play each prompt's candidates off under a pairwise judge")
def tournament(**given: Any) -> None:
    api.tournament(**given)


@command("export", api.export, "write a benchmark, or data for training")
def export(**given: Any) -> None:
    exported = api.export(**given)
    say(f"Wrote {exported.contents} to {exported.path}.")
