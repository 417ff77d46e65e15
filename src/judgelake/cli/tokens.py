"""The secret that a bare `--token` asks for."""

import os
import secrets
from typing import Any

from judgelake.wording.notes import say


def with_token(given: dict[str, Any], use: str) -> dict[str, Any]:
    """A new secret goes into a file that only its owner can read, since what is printed often ends up in a log."""
    if given.get("token") != "":
        return given
    token, path = secrets.token_urlsafe(16), given["workspace"].root / f"token-{secrets.token_hex(3)}"
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8") as file:
        file.write(f"{token}\n")
    say(f"The secret is in {path}. {use}")
    return {**given, "token": token}
