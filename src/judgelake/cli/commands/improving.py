"""Improving a judge, trying to fool it, noticing when it changes, and serving it."""

import json
from functools import partial
from typing import Any

from judgelake import api
from judgelake.cli.registry import Output, command
from judgelake.cli.tokens import with_token
from judgelake.wording.notes import say
from judgelake.wording.tables import printable


@command("serve", api.serve, "hold a judge over HTTP, so that a trainer's processes share one budget")
def serve(**given: Any) -> None:
    api.serve(**with_token(given, "Clients need it in JUDGELAKE_TOKEN."), announce=partial(print, flush=True))


@command("probe", api.probe, "try altered copies of responses on a judge; exit 1 if one fools it")
def probe(**given: Any) -> int:
    from judgelake.cli.printing import estimates_table, probes_table

    found = api.probe(**given)
    print(estimates_table(found.estimates) if found.results is None else probes_table(found.results))
    for sentence in (*found.failed, *found.unmeasured):
        print(f"\n{printable(sentence)}")
    if found.failure:
        raise found.failure
    return int(bool(found.failed or found.unmeasured))


@command("drift", api.drift, "take a snapshot of a judge's answers, or exit 1 if they have changed")
def drift(**given: Any) -> int:
    from judgelake.cli.printing import estimates_table

    found = api.drift(**given)
    if found.estimates:
        print(estimates_table(found.estimates))
    for judge in found.judges:
        print(printable(judge.summary))
    if found.failure:
        raise found.failure
    return int(found.has_drifted or not found.could_measure)


@command("improve", api.improve, "search for better instructions, and keep them if they prove better")
def improve(output: Output = "text", **given: Any) -> None:
    from judgelake.cli.printing import estimates_table

    found = api.improve(**given)
    if output == "json":
        print(json.dumps(found.to_dict(), indent=2))
    elif found.estimates:
        print(estimates_table(found.estimates))
        say("That is the most that the search could need. It stops earlier at --max-cost, keeping enough for its test.")
    else:
        print(found)


@command("diff", api.diff, "show what one judge or version fixed and broke against another")
def diff(output: Output = "text", **given: Any) -> None:
    found = api.diff(**given)
    print(json.dumps(found.to_dict(), indent=2) if output == "json" else found)


@command("restore", api.restore, "write out an earlier version's settings and prompts")
def restore(**given: Any) -> None:
    restored = api.restore(**given)
    print(restored.settings, end="")
    written = f"Wrote {restored.preset}. " if restored.preset else ""
    say(f"{written}Put this table in place of the judge's own in judgelake.toml. Its saved calls cost nothing again.")
