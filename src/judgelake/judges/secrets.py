"""Keeping secrets out of the settings that the lake records."""

import re
from collections.abc import Iterator
from typing import Any

HIDDEN = "[not stored]"
_SECRET_NAME = re.compile(
    r"(?:^|[_-])(?:api_?key|key|token|secret|password|authorization|credentials?)$", re.IGNORECASE
)


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from texts_in(each)


def with_texts_hidden(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: with_texts_hidden(each) for name, each in value.items()}
    if isinstance(value, list):
        return [with_texts_hidden(each) for each in value]
    return HIDDEN if isinstance(value, str) else value


def with_secrets_hidden(value: Any) -> Any:
    """Hide only the texts under a name such as `api_key`."""
    if not isinstance(value, dict):
        return value
    return {
        name: with_texts_hidden(each) if _SECRET_NAME.search(name) else with_secrets_hidden(each)
        for name, each in value.items()
    }
