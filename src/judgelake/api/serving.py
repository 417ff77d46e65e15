"""Putting a measured judge to work."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from judgelake.api.arguments import Where, configs_of, terms_of
from judgelake.api.values import as_flags
from judgelake.errors import InputError
from judgelake.wording.notes import say
from judgelake.workspace import Workspace

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from judgelake.serving.loaded import LoadedJudge
    from judgelake.serving.session import Session


@as_flags
def load_judge(
    name: str,
    workspace: Where = None,
    *,
    task: str | None = None,
    max_cost: float | None = None,
    judges: Mapping[str, Any] | None = None,
    on_failure: str | float = "none",
    opponents: int | None = None,
    across_ranks: bool = True,
    record: str | None = None,
) -> LoadedJudge:
    """A judge as it was measured, a strategy ("mini>big", "a+b+c", "mini*5"), or the address that `serve` printed.

    `task` picks the prompt where a judge has several. `max_cost` is for the whole life of the loaded judge.
    `judges` hands over any callable that was measured in another process. The rest are for `reward`: what a failure
    earns, how many of its group each completion meets, and whether a group is gathered from all ranks.
    `record` keeps all that is judged as a dataset of that name, to audit the run.
    """
    from judgelake.serving.loaded import LoadedJudge
    from judgelake.serving.rewards import Rules

    session = _session(name, workspace, task, max_cost, judges, record)
    return LoadedJudge(session.bench.profile.name, session, Rules(on_failure, opponents, across_ranks))


@as_flags
def serve(
    judge: str,
    workspace: Where = None,
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
    token: str | None = None,
    task: str | None = None,
    max_cost: float | None = None,
    judges: Mapping[str, Any] | None = None,
    on_failure: str | float = "none",
    opponents: int | None = None,
    record: str | None = None,
    announce: Callable[[str], object] = say,
) -> None:
    """Hold a judge for other processes, until interrupted. `announce` is told the address."""
    from judgelake.serving import server
    from judgelake.serving.loaded import LoadedJudge
    from judgelake.serving.rewards import Rules
    from judgelake.system import hosting

    if not token and not hosting.is_loopback(host):
        raise InputError(f"anyone who can reach {host} could spend on this judge. Add --token, to need a secret.")
    session = _session(judge, workspace, task, max_cost, judges, record)
    rules = Rules(on_failure, opponents, across_ranks=False)
    with LoadedJudge(judge, session, rules, may_open_files=False) as loaded:
        app = server.application(loaded, session.bench.profile, token, hosting.is_loopback(host))
        with hosting.listening(host, port, server.FIRST_PORT) as listener:
            announce(hosting.address(host, listener.getsockname()[1], token))
            say(f"Serving {judge}. A request may hold {server.MOST_BYTES >> 20} MB. Ctrl-C stops this server.")
            hosting.run_until_interrupted(app, listener)


def _session(
    name: str,
    workspace: Where,
    task: str | None,
    max_cost: float | None,
    judges: Mapping[str, Any] | None,
    record: str | None,
) -> Session:
    from judgelake.serving.session import Session

    if name.startswith(("http://", "https://")):
        from judgelake.serving.remote import Remote

        if max_cost is not None or judges or record:
            raise InputError(
                "a served judge has the server's budget and settings. Give --max-cost or --record to `judgelake serve`."
            )
        return Session(name.partition("?")[0], partial(Remote, name, task))
    from judgelake.serving.loading import lineup_for
    from judgelake.serving.panel import Panel

    found = Workspace.locate(workspace)
    lineup = lineup_for(found, name, configs_of(found, judges) if judges else {})
    return Session(name, partial(Panel, Workspace(found.root), lineup, task, terms_of("inline", max_cost), record))
