"""Putting a measured judge to work."""

import os
import secrets
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from judgelake import flags
from judgelake.api.arguments import Host, MaxCost, Port, Token, Where, names_and_settings, run_options
from judgelake.errors import InputError
from judgelake.flags import Flag, as_flags
from judgelake.wording.notes import say
from judgelake.workspace import Workspace

if TYPE_CHECKING:
    from judgelake.rewards.handle import SourceHandle
    from judgelake.rewards.judge import LoadedJudge

Task = Annotated[str | None, Flag("NAME", "picks the prompt, for a judge that has several")]
Record = Annotated[
    str | None, Flag("DATASET", "keep what is judged as this dataset, to audit the run", flags.dataset_name)
]
Opponents = Annotated[int | None, Flag("N", "how many of its group each one meets", flags.positive)]
OnFailure = Annotated[
    str | float, Flag("RULE", "what an unusable reply earns: least, none, group_mean, raise or a number", flags.failure)
]


@as_flags
def load_judge(
    name: str,
    workspace: Where = None,
    *,
    task: Task = None,
    max_cost: MaxCost = None,
    judges: Mapping[str, Any] | None = None,
    on_failure: OnFailure = "least",
    opponents: Opponents = None,
    across_ranks: bool = True,
    record: Record = None,
    image_root: str | os.PathLike[str] | None = None,
) -> "LoadedJudge":
    """Load a judge as it was measured, a strategy ("mini>big", "a+b+c", "mini*5"), or the address that `serve` printed.

    `max_cost` is for the whole life of the judge and its copies or, with `record`, of the run that has this name.
    `record` keeps all that is judged as a dataset, to audit the run. `judges` hands over any callable that was measured
    in another process. An image's path is opened only under `image_root`, which is the current folder unless given.
    `on_failure`, `opponents` and `across_ranks` are for `reward`.
    """
    from judgelake.rewards.earnings import RewardRules
    from judgelake.rewards.judge import LoadedJudge

    root = Path(image_root or ".").expanduser().resolve()
    if not root.is_dir():
        raise InputError(f"--image-root {root} is not a folder.")
    handle = _handle(name, workspace, task, max_cost, judges, record)
    return LoadedJudge(handle.source.info.name, handle, RewardRules(on_failure, opponents, across_ranks), root)


@as_flags
def serve(
    judge: Annotated[str, Flag("NAME", 'or a strategy, such as "mini>big"')],
    workspace: Where = None,
    *,
    host: Host = "127.0.0.1",
    port: Port = None,
    token: Token = None,
    task: Task = None,
    max_cost: MaxCost = None,
    judges: Mapping[str, Any] | None = None,
    on_failure: OnFailure = "least",
    opponents: Opponents = None,
    record: Record = None,
    announce: Callable[[str], object] = say,
) -> None:
    """Hold a judge for other processes, until interrupted. `announce` is told the address."""
    from judgelake.rewards import server
    from judgelake.rewards.earnings import RewardRules
    from judgelake.rewards.judge import LoadedJudge
    from judgelake.system import hosting

    token = hosting.token_for(host, token, "spend on this judge")
    handle = _handle(judge, workspace, task, max_cost, judges, record)
    with LoadedJudge(judge, handle, RewardRules(on_failure, opponents, across_ranks=False), image_root=None) as loaded:
        app = server.application(loaded, handle.source, token, hosting.is_loopback(host))
        with hosting.listening(host, port, server.FIRST_PORT) as listener:
            announce(hosting.address(host, listener.getsockname()[1]))
            say(f"Serving {judge}. A request may hold {server.MOST_BYTES >> 20} MB. Ctrl-C stops this server.")
            hosting.run_until_interrupted(app, listener, ends_with_client=True)


def _handle(
    name: str,
    workspace: Where,
    task: str | None,
    max_cost: float | None,
    judges: Mapping[str, Any] | None,
    record: str | None,
) -> "SourceHandle":
    from judgelake.rewards.handle import SourceHandle

    if name.startswith(("http://", "https://")):
        from judgelake.rewards.remote import RemoteJudge

        if max_cost is not None or judges or record:
            raise InputError(
                "a served judge has the server's budget and settings. Give --max-cost or --record to `judgelake serve`."
            )
        return SourceHandle(name.partition("?")[0], partial(RemoteJudge, name, task, None))
    from judgelake.rewards.local import LocalJudge
    from judgelake.runner.names import resolve

    found = Workspace.locate(workspace)
    named = resolve(found, name, names_and_settings(found, judges)[1] if judges else {}, as_measured=True)
    budget_name = record or f"(loaded {secrets.token_hex(8)})"
    options = replace(run_options("inline", max_cost), budget_name=budget_name, is_serving=True)
    return SourceHandle(name, partial(LocalJudge, Workspace(found.root), named, task, options, record))
