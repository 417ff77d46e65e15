"""Building a benchmark, tournaments, and exports for training."""

import argparse
from argparse import Namespace
from pathlib import Path

from judgelake import api
from judgelake.api.curation import EXPORTS, STYLES, SUBJECTS
from judgelake.cli import flags
from judgelake.cli.flags import positive
from judgelake.cli.registry import Commands, Handler
from judgelake.wording.commands import command
from judgelake.wording.notes import say
from judgelake.wording.tables import printable
from judgelake.workspace import Workspace


def register(commands: Commands) -> None:
    def add(name: str, handler: Handler, summary: str, tasks: bool = True) -> argparse.ArgumentParser:
        parser = commands.add(name, handler, summary)
        flags.add_dataset(parser)
        if tasks:
            flags.add_tasks(parser)
        return parser

    def add_generating(name: str, handler: Handler, summary: str) -> argparse.ArgumentParser:
        parser = add(name, handler, summary)
        parser.add_argument(
            "--generator", required=True, metavar="NAME", help="a chat model under [judges] in judgelake.toml"
        )
        parser.add_argument("--limit", type=positive, metavar="N", help="only a fixed random N prompts")
        flags.add_terms(parser)
        return parser

    parser = add_generating("generate", generate, "sample candidates for each prompt from a chat model")
    parser.add_argument("-n", type=positive, default=8, metavar="N", help="candidates per prompt (default 8)")
    parser.add_argument(
        "--steps", action="store_true", help="ask for steps and a final answer, as the task reasoning does"
    )

    parser = add("pairs", pairs, "make pairs from candidates")
    parser.add_argument("--count", type=positive, metavar="N", help="pairs in all (default: two per prompt)")
    parser.add_argument(
        "--same-generator", type=flags.share, default=0.5, metavar="SHARE", help="of the pairs (default 0.5)"
    )
    parser.add_argument("--seed", type=int, default=0)

    flags.add_judging(add("filter", filter_easy, "mark the unlabelled pairs on which judges agree as easy"))

    parser = add("sample", sample, "draw and record what people should label next")
    parser.add_argument("--count", type=positive, metavar="N", help="how many; a random draw ends on a whole prompt")
    parser.add_argument("--where-disagree", nargs="+", metavar="JUDGE", help="only where these two to four differ")
    parser.add_argument("--existing", action="store_true", help="declare the labels so far a random sample")
    parser.add_argument("--of", choices=SUBJECTS, help="default: pairs, if the dataset has any")

    parser = add("annotate", annotate, "open the page on which people rate pairs and responses", tasks=False)
    flags.add_server(parser)
    flags.add_token(parser)
    parser.add_argument(
        "--criterion", metavar="TEXT", help="ask only this of single responses: a criterion's name, or your own words"
    )

    parser = add("tournament", tournament, "play each prompt's candidates off under a pairwise judge")
    flags.add_judging(parser)
    parser.add_argument("--style", choices=STYLES, default="knockout")
    parser.add_argument("-n", type=positive, metavar="N", help="entrants (default: 8 for a knockout, otherwise all)")
    parser.add_argument("--seed", type=int, default=0, help="for a knockout's draw and coins")

    parser = add_generating("grow", grow, "grow trees of solution steps, valued by rollouts")
    for flag, default, meaning in (
        ("--width", 3, "next steps tried from a step"),
        ("--depth", 6, "most steps in a solution"),
        ("--rollouts", 4, "completions that value a step"),
        ("--beam", 2, "steps per prompt and level that are grown further"),
    ):
        parser.add_argument(flag, type=positive, default=default, metavar="N", help=f"{meaning} (default {default})")

    parser = add("export", export, "write a benchmark, or data for training", tasks=False)
    parser.add_argument("format", choices=tuple(EXPORTS))
    parser.add_argument(
        "path", type=Path, metavar="PATH", help="a new folder for mmrb2; else a .jsonl or .parquet file"
    )
    parser.add_argument(
        "--judge", metavar="NAME", help="whose verdicts or scores; for dpo, it stands in for the labels"
    )
    parser.add_argument("--scorer", metavar="NAME", help="for sift: the pointwise judge")
    parser.add_argument("-n", type=positive, metavar="N", help="for sift and grpo: as given to the tournament")
    parser.add_argument("--unlabelled", action="store_true", help="for mmrb2: also pairs without a label")
    parser.add_argument("--min-score", type=flags.number, metavar="X", help="for responses: those scoring X or more")
    parser.add_argument("--best", action="store_true", help="for responses: only the best of each prompt")


def generate(workspace: Workspace, args: Namespace) -> None:
    choices = flags.given(args, "dataset", "task", "n", "steps", "limit", "max_cost", "executor")
    made = api.generate(args.generator, workspace, **choices)
    left_out = f" {made.left_out:,} replies were cut off, refused or empty, and are left out." if made.left_out else ""
    say(f"{made.candidates:,} candidates for {made.prompts:,} prompts, {made.new:,} of them new.{left_out}")


def grow(workspace: Workspace, args: Namespace) -> None:
    shape = flags.given(args, "width", "depth", "rollouts", "beam")
    choices = flags.given(args, "dataset", "task", "limit", "max_cost", "executor")
    steps = api.grow(args.generator, workspace, **shape, **choices)
    write_out = command("export", "steps", "steps.jsonl", *_naming(args))
    say(f"The trees hold {steps:,} valued steps. Write them out with {write_out}.")


def _naming(args: Namespace) -> list[str]:
    return ["--dataset", args.dataset] if args.dataset else []


def pairs(workspace: Workspace, args: Namespace) -> None:
    made = api.pairs(workspace, **flags.given(args, "dataset", "task", "count", "same_generator", "seed"))
    by_judges, by_people = (command(name, *_naming(args)) for name in ("filter", "annotate"))
    if made.to_rate is not None:
        say(f"Made {made.to_rate:,} pairs to rate. Set the easy ones aside with {by_judges}, or start {by_people}.")
    if made.from_grades is not None:
        built = f"Made {made.from_grades:,} labelled reasoning pairs from graded responses."
        say(f"{built} {by_people} collects grades.")


def filter_easy(workspace: Workspace, args: Namespace) -> None:
    found = api.filter_easy(args.judge, workspace, args.dataset, task=args.task, **flags.judging(args))
    say(
        f"{found.easy:,} of {found.unlabelled:,} unlabelled pairs are easy: "
        f"one side has at least {found.share:.0%} of the votes. They leave the rating queue."
    )


def sample(workspace: Workspace, args: Namespace) -> None:
    drawn = api.sample(workspace, **flags.given(args, "dataset", "count", "where_disagree", "existing", "task", "of"))
    if drawn.method == "existing":
        say(f"Recorded {len(drawn.ids):,} of {drawn.population:,} {drawn.subject} as a random sample, on your word.")
        return
    for name in drawn.to_label:
        print(printable(name))
    among = "at random" if drawn.disputed is None else f"from the {drawn.disputed:,} on which the judges disagree"
    say(
        f"Drew {len(drawn.ids):,} of {drawn.population:,} {drawn.subject}, {among}. {len(drawn.to_label):,} lack a "
        f"label. Label them all, with {command('annotate', '--dataset', drawn.dataset)} or in a file to ingest."
    )


def annotate(workspace: Workspace, args: Namespace) -> None:
    api.annotate(workspace, token=flags.token(args), **flags.given(args, "dataset", "host", "port", "criterion"))


def tournament(workspace: Workspace, args: Namespace) -> None:
    choices = flags.given(args, "dataset", "task", "style", "n", "seed")
    api.tournament(args.judge, workspace, **choices, **flags.judging(args))


def export(workspace: Workspace, args: Namespace) -> None:
    choices = flags.given(args, "dataset", "judge", "scorer", "n", "unlabelled", "min_score", "best")
    exported = api.export(args.format, args.path, workspace, **choices)
    say(f"Wrote {exported.contents} to {exported.path}.")
