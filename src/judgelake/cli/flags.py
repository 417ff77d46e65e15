"""Flags that several commands share, and the kinds of value that they take."""

import argparse
import secrets
from collections.abc import Callable
from typing import Any

from judgelake.api import values
from judgelake.api.arguments import EXECUTORS

BASES = values.BASES


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """These flags, as the keyword arguments of the same names."""
    return {name: getattr(args, name) for name in names}


def taking(parse: Callable[[Any], Any]) -> Callable[[str], Any]:
    def for_argparse(text: str) -> Any:
        try:
            return parse(text)
        except values.Invalid as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return for_argparse


positive, number, dollars = taking(values.positive), taking(values.number), taking(values.dollars)
points, kappa, share = taking(values.points), taking(values.kappa), taking(values.share)


def add_dataset(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dataset", metavar="NAME", help="needed if the lake has several")


def add_tasks(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", action="append", metavar="NAME", help="only this task; repeatable")


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", choices=("text", "json"), default="text")


def add_judges(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--judge", action="extend", nargs="+", metavar="NAME", help="repeatable; default: all in judgelake.toml"
    )


def add_terms(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--max-cost", type=dollars, metavar="USD", help="stop once this run has spent this much")
    parser.add_argument(
        "--executor", choices=EXECUTORS, default="auto", help="where calls are made; auto keeps a small run off Ray"
    )


def add_dry_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="print the missing calls and their cost; call nothing")


def add_judging(parser: argparse.ArgumentParser) -> None:
    add_judges(parser)
    parser.add_argument("--samples", type=positive, metavar="K", help="samples per order (default 1)")
    parser.add_argument("--limit", type=positive, metavar="N", help="only a fixed random N pairs or prompts")
    add_terms(parser)


def add_savings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--race", action="store_true", help="stop paying for judges that have lost")
    parser.add_argument("--margin", type=points, metavar="POINTS", help="how far behind a loser must be (default 2)")
    parser.add_argument(
        "--batch", action="store_true", help="use the provider's batch API: half the price, within a day"
    )
    parser.add_argument("--no-wait", action="store_true", help="send the batches and return; the next run collects")


def savings(args: argparse.Namespace) -> dict[str, Any]:
    return given(args, "race", "margin", "batch", "no_wait")


def judging(args: argparse.Namespace) -> dict[str, Any]:
    return given(args, "samples", "limit", "max_cost", "executor")


def add_token(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--token", nargs="?", const="", metavar="SECRET", help="let in only those with this secret, or with a new one"
    )


def token(args: argparse.Namespace) -> str | None:
    return secrets.token_urlsafe(16) if args.token == "" else args.token


def add_server(parser: argparse.ArgumentParser, first_port: int = 8501) -> None:
    parser.add_argument("--port", type=int, help=f"default: the first free one from {first_port}")
    parser.add_argument("--host", default="127.0.0.1", help="another address lets other machines in")
