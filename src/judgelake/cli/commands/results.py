"""Looking at the results."""

import json
import os
import sys
from typing import Annotated, Any

from judgelake import api
from judgelake.api.arguments import Host, Port
from judgelake.cli.registry import Output, command
from judgelake.flags import Flag
from judgelake.wording.notes import say
from judgelake.workspace import PACKAGE, VARIABLE, Workspace

Rows = Annotated[str, Flag(None, "how to print the rows", choices=("table", "csv", "json"))]


@command("dashboard", None, "open the read-only dashboard")
def dashboard(workspace: Workspace, host: Host = "127.0.0.1", port: Port = None) -> None:
    """Become Streamlit, so that a signal to this command reaches the server."""
    os.environ[VARIABLE] = str(workspace.root)
    os.environ["STREAMLIT_SERVER_ADDRESS"] = host
    options = ["--server.fileWatcherType", "none", *(("--server.port", str(port)) if port else ())]
    if host != "127.0.0.1":
        # Streamlit would otherwise ask an outside service for this machine's address, to print it.
        options += ["--logger.hideWelcomeMessage", "true"]
        say(f"Serving on {host}, port {port or 8501}.")
    page = str(PACKAGE / "dashboards" / "app.py")
    os.execv(sys.executable, [sys.executable, "-P", "-m", "streamlit", "run", page, *options])


@command("sql", api.sql, "query facts and marts by their bare names")
def sql(output: Rows = "table", **given: Any) -> None:
    from judgelake.cli.printing import print_rows

    with api.sql(**given) as found:
        if found.columns:
            print_rows(found.columns, found.rows, output)


@command("answer", api.answer, "say which judge to use, how sure that is, and what it costs")
def answer(output: Output = "text", **given: Any) -> None:
    found = api.answer(**given)
    print(json.dumps(found.to_dict(), indent=2) if output == "json" else found)


@command("report", api.report, "write the answer as one HTML file that opens offline")
def report(**given: Any) -> None:
    say(f"Wrote {api.report(**given)}.")


@command("gate", api.gate, "exit 0 only if a judge, or a new checkpoint, is shown to be good enough")
def gate(output: Output = "text", **given: Any) -> int:
    found = api.gate(**given)
    print(json.dumps(found.to_dict(), indent=2) if output == "json" else found)
    return int(not found.passed)
