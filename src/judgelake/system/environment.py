"""Variables that keep Ray, dbt, Great Expectations and Streamlit from calling out, and suit Ray to this job."""

import os
from pathlib import Path

USER_HOME = "JUDGELAKE_USER_HOME"
QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # `ray start` otherwise reports the opt-out.
    "RAY_USAGE_STATS_REPORT_URL": "disabled://",
    # On one node this stops Ray from finding its own address by dialling a public one, on Linux too.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_GRAFANA_HOST": "DISABLED",
    # Under `uv run`, Ray would upload the working directory and build a second environment.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # At Ray's usual low priority, a worker's replies wait behind whatever else is running.
    "RAY_worker_niceness": "0",
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "false",
    "STREAMLIT_SERVER_ADDRESS": "127.0.0.1",
    "STREAMLIT_SERVER_HEADLESS": "true",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def keep_quiet() -> None:
    """Call before importing any of those tools. A variable that the user has set stands."""
    host = os.environ.get("RAY_ADDRESS", "local").split("://")[-1].rsplit(":", 1)[0]
    if host not in ("", "local", "auto", "localhost") and not host.startswith("127."):
        # Other machines must be able to reach this one, so Ray has to find its real address.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "1")
    for name, value in QUIET.items():
        os.environ.setdefault(name, value)


def restore_home() -> None:
    """In a process that Ray started, go back to the HOME that holds model caches and cloud settings."""
    if home := os.environ.get(USER_HOME):
        os.environ["HOME"] = home


def make_ray_home(folder: Path) -> Path:
    """A HOME in which Ray does not probe cloud metadata, as it does even with usage statistics off."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
    return folder
